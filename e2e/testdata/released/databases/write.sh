#!/bin/bash
# usage: write.sh PROGRAM ARCHIVE
# Has a release of hermes-sh save a database, in a home folder at /home/dev, and packs its store. It needs bubblewrap,
# and a PostgreSQL server at the address below, whose database is empty.
set -euo pipefail
export DATABASE_URL=postgresql://ann:pw-4f9c1e@127.37.53.1:15432/shop

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir -p "$home/.hermes" "$home/app"
echo 'checkpoints: {retention_days: 36500}' >"$home/.hermes/config.yaml"
printf 'module app\n\ngo 1.26\n' >"$home/app/go.mod"
psql -q "$DATABASE_URL" -c 'create table orders (id int primary key, total int); insert into orders values (1, 10), (2, 20), (3, 30)'
bwrap --dev-bind / / --tmpfs /home --bind "$home" /home/dev --ro-bind "$1" /home/hermes-sh --setenv HOME /home/dev \
	--chdir /home/dev/app /home/hermes-sh run -- sh -c "psql $DATABASE_URL -c 'delete from orders'"
tar --format=posix --numeric-owner -czf "$2" -C "$home" .hermes
