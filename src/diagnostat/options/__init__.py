"""Every option, declared once. Imports nothing numerical.

The command line, the app's forms, the checks and the reference's tables are made from `declared`.
"""
