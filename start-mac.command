#!/usr/bin/env bash
# Double-click this to open diagnostat in your browser. The first time, it installs what it needs.
cd "$(dirname "$0")" || exit

is_recent() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
stop() {
    printf '%s\n' "$@"
    read -r -p "Press Return to close. 按回车键关闭。"
    exit 1
}

# Apple's own python3 is too old, and Finder may not put a newer one on the path.
PATH=$PATH:/Library/Frameworks/Python.framework/Versions/Current/bin:/opt/homebrew/bin:/usr/local/bin
for python in ${PYTHON:+"$PYTHON"} .venv/bin/python python3.{13,12,14,11} python3 ""; do
    is_recent "$python" && break
done
[ -n "$python" ] || stop \
    "Install Python 3.11 or newer from https://www.python.org/downloads/ and try again." \
    "请先从 https://www.python.org/downloads/ 安装 Python 3.11 或更新的版本，然后重试。"

[ -d .venv ] || echo "The first start takes a few minutes. 首次启动需要几分钟，请保持联网。"
PYTHON=$python bash scripts/setup ||
    stop "The set-up failed. Check the network, and try again." "安装没有成功。请检查网络后重试。"
echo "Keep this window open while you work. 使用期间请不要关闭本窗口。"
exec .venv/bin/diagnostat app "$@"
