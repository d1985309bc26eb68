#!/bin/sh
# Writes new secrets to .env in the current folder, for Compose and Kustomize. It never replaces the file.
set -eu
umask 077

if [ -e .env ]; then
  echo ".env already exists. Delete it first if you mean to replace its secrets." >&2
  exit 1
fi

# NATS parses a variable as it would its config file, so a password must not start like a number.
for name in HERDCALL_TOKEN NATS_NODE_PASSWORD NATS_CLIENT_PASSWORD NATS_READER_PASSWORD NATS_ROUTE_PASSWORD; do
  random=$(od -An -N24 -tx1 /dev/urandom)
  echo "$name=h$(printf %s "$random" | tr -d ' \n')"
done >.env
echo "Wrote .env"
