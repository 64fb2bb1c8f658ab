"""The stylesheet and the script, shipped as package data."""
