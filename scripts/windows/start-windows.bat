@echo off
rem Double-click this to open diagnostat in your browser.
setlocal
chcp 65001 >nul
title diagnostat
if not exist "%~dp0python\python.exe" goto not_extracted
echo Starting. Keep this window open while you work.
echo 正在启动。使用期间请不要关闭本窗口。
"%~dp0python\python.exe" -m diagnostat app %*
if %errorlevel% equ 0 exit /b 0
echo diagnostat stopped. If a file is missing or blocked, extract the zip file again, or ask for your virus scanner to allow this folder.
echo diagnostat 已停止。如果提示文件缺失或被拦截，请重新解压，或请信息科在杀毒软件中信任本文件夹。
goto stop

:not_extracted
echo Extract the whole zip file first, then start this from the new folder.
echo 请先解压整个 zip 文件，再从解压后的文件夹启动。

:stop
pause
exit /b 1
