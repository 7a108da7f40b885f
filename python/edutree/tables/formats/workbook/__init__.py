"""Workbooks. calamine reads the values, and a module for each format what calamine leaves out."""
