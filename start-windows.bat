@echo off
rem Double-click this to open diagnostat in your browser. The first time, it installs what it needs.
setlocal
chcp 65001 >nul
title diagnostat
pushd "%~dp0"
if not exist pyproject.toml goto not_extracted
set "stamp=.venv\installed-base.toml"
if not exist "%stamp%" goto set_up
fc /b pyproject.toml "%stamp%" >nul 2>&1
if not errorlevel 1 goto open

:set_up
if exist .venv\Scripts\pip.exe goto install
set "python="
for %%p in ("py -3.13" "py -3.12" "py -3" "python") do if not defined python call :consider %%p
if not defined python goto no_python
%python% -m venv .venv
if errorlevel 1 goto failed

:install
echo The first start takes a few minutes. 首次启动需要几分钟，请保持联网。
.venv\Scripts\python.exe -m pip install --disable-pip-version-check --editable .
if errorlevel 1 goto failed
copy /b /y pyproject.toml "%stamp%" >nul

:open
echo Keep this window open while you work. 使用期间请不要关闭本窗口。
.venv\Scripts\python.exe -m diagnostat app %*
if errorlevel 1 pause
exit /b

:consider
%~1 -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>&1
if %errorlevel% equ 0 set "python=%~1"
exit /b

:not_extracted
echo Extract the whole zip file first, then start this from the new folder.
echo 请先解压整个 zip 文件，再从解压后的文件夹启动。
goto stop

:no_python
echo Install Python 3.11 or newer from https://www.python.org/downloads/ and try again.
echo 请先从 https://www.python.org/downloads/ 安装 Python 3.11 或更新的版本，然后重试。
goto stop

:failed
echo The set-up failed. Check the network, and try again.
echo 安装没有成功。请检查网络后重试。

:stop
pause
exit /b 1
