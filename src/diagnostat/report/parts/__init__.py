"""Tables and figures that several kinds of report share."""
