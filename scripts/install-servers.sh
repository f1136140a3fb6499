#!/bin/sh
# Put the servers that `make test-stores` starts into .servers/, on Debian or Ubuntu.
#
# No service is installed: these Debian packages hold the programs alone, and the rest comes from conda-forge.
set -eu
cd "$(dirname "$0")/.."

DEBIAN="mariadb-server-core mariadb-client-core redis-tools"
SERVERS=$PWD/.servers

if ! dpkg -s $DEBIAN >/dev/null 2>&1; then
    as_root=$([ "$(id -u)" -eq 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $DEBIAN
fi

recipe=$(cksum <scripts/install-servers.sh)
[ "$(cat "$SERVERS/installed" 2>/dev/null)" = "$recipe" ] && exit 0

if ! command -v micromamba >/dev/null; then
    echo "MongoDB, OpenSearch, SeaweedFS, MinIO and pgvector come from conda-forge. Install micromamba, and run this again." >&2
    exit 1
fi

rm -rf "$SERVERS"
create="micromamba create --yes --quiet --override-channels --channel conda-forge --prefix"
$create "$SERVERS" mongodb=8 seaweedfs=4
$create "$SERVERS/minio" minio-server
# These two refuse to run as root. Each is apart, so that a test can copy it to where another user may read it.
$create "$SERVERS/opensearch" opensearch=3
$create "$SERVERS/pgvector" pgvector postgresql
opensearch=$SERVERS/opensearch/libexec/opensearch
# The package lacks this folder, and that user may not make it.
mkdir -p "$opensearch/plugins"
# Scripting, ingest and gRPC only slow its start.
find "$opensearch/modules" -mindepth 1 -maxdepth 1 ! -name transport-netty4 -exec rm -r {} +
# Debian's redis-server package adds a service and this link. The program goes by the name that it is called by.
ln -s /usr/bin/redis-check-rdb "$SERVERS/bin/redis-server"

echo "$recipe" >"$SERVERS/installed"
