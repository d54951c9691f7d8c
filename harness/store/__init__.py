"""Finished and unfinished jobs as plain files, and the manifest that names a study's."""
