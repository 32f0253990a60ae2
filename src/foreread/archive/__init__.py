"""Tables, pixels, DICOM, splits and the phantom generator."""
