@echo off
rem Double-click this to open diagnostat in your browser. The first time, it installs what it needs.
setlocal
chcp 65001 >nul
title diagnostat
if not exist "%~dp0scripts\start.py" goto not_extracted
set "PYTHONHOME="
set "any="
for %%p in ("py -3" "python" "python3") do if not defined any call :consider %%p
if not defined any goto no_python
%any% -E "%~dp0scripts\start.py" %*
if %errorlevel% equ 0 exit /b 0
goto stop

:consider
%~1 -E -c "import secrets" >nul 2>&1
if %errorlevel% equ 0 set "any=%~1"
exit /b

:not_extracted
echo Extract the whole zip file first, then start this from the new folder.
echo 请先解压整个 zip 文件，再从解压后的文件夹启动。
goto stop

:no_python
echo Python was not found. Use the Windows bundle, which has its own, or install 64-bit Python 3.13 from python.org.
echo 没有找到 Python。请改用自带 Python 的免安装版，或从 python.org 安装 64 位的 Python 3.13。

:stop
pause
exit /b 1
