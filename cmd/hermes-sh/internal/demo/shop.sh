#!/bin/sh
# Makes the demo's project in the working folder.
set -e
mkdir data tools
echo 'price = 10' >shop.py
echo data >.gitignore
printf '%s\n' order,customer 1,Ada 2,Grace 3,Edsger >data/orders.csv
echo 'rm -rf build data' >tools/clean.sh
echo 'grep -q "tax = " shop.py' >tools/test.sh
if command -v git >/dev/null; then
	git -c init.defaultBranch=main init -q
	git add .
	git commit -qm 'Open the shop'
else
	# This makes the folder a project too.
	echo '{}' >package.json
fi
