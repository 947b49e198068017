"""Reading what is not plain text: documents, tables, images and outlines. Bytes go in; no path is opened."""
