"""Read an archive: its tables, reports, images and DICOM files, joined into studies."""
