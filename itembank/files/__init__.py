"""Importing and exporting bank files and spreadsheets."""
