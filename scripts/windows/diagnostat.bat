@echo off
rem The command line. In a terminal in this folder, type: .\diagnostat --help
"%~dp0python\python.exe" -m diagnostat %*
