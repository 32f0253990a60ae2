"""What any long job needs: the cache, threads, progress, devices and settings files."""
