"""A detector's COCO files as tables of objects and detections."""
