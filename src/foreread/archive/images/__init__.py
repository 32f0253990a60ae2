"""Image files as pixels: decoded, cut down to the scan, and made small."""
