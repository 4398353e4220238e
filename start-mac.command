#!/usr/bin/env bash
# Double-click this to open diagnostat in your browser. The first time, it installs what it needs.
cd "$(dirname "$0")" || exit

stop() {
    printf '%s\n' "$@"
    read -r -p "Press Return to close. 按回车键关闭。"
    exit 1
}

# Finder may not put Python on the path. Apple's own python3 comes last: it is too old to serve.
for folder in /Library/Frameworks/Python.framework/Versions/*/bin /opt/homebrew/bin /usr/local/bin; do
    PATH=$PATH:$folder
done
for python in ${PYTHON:+"$PYTHON"} python3.{13,12,11,14,15} python3 ""; do
    "$python" -E -c 'import secrets' 2>/dev/null && break
done
[ -n "$python" ] || stop \
    "Python was not found. Install Python 3.13 from python.org, and try again." \
    "没有找到 Python。请从 python.org 安装 Python 3.13 后重试。"
"$python" -E scripts/start.py "$@" || stop
