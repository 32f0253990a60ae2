"""HL7 version 2, in which a radiology system sends out its reports."""
