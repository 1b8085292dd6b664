"""Statistics, tables, figures and a page, made from outcomes without reading any run's files."""
