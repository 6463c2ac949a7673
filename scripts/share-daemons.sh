#!/bin/sh
# Usage: share-daemons.sh RANK_COUNTS LAUNCH COMMAND...
# Runs conformance tests on one daemon for each of the rank counts, such as 2,3, instead of
# one for each test. LAUNCH is as RANKD_TEST_LAUNCH. Fails if the command or a daemon does.
set -euf
export RANKD_TEST_RANKS="$1" RANKD_TEST_LAUNCH="$2"
shift 2
rankd=$(dirname "$0")/../bin/rankd
counts=$(echo "$RANKD_TEST_RANKS" | tr , ' ')
folder=$(mktemp -d)
daemons=

finish() {
	status=$?
	for ranks in $counts; do "$rankd" stop --connect "$folder/$ranks.json" --timeout 1m || status=1; done
	for daemon in $daemons; do wait "$daemon" || status=1; done
	rm -rf "$folder"
	exit "$status"
}
trap finish EXIT

for ranks in $counts; do
	mkdir "$folder/$ranks" # Open MPI's jobs clash if they start at once in one folder
	launch=$(echo "$RANKD_TEST_LAUNCH" | sed "s|{ranks}|$ranks|g; s|{file}|$folder/$ranks.json|g")
	TMPDIR=$folder/$ranks $launch &
	daemons="$daemons $!"
done
for ranks in $counts; do "$rankd" wait --connect "$folder/$ranks.json" --timeout 2m; done
RANKD_TEST_CONNECT="$folder/{ranks}.json" "$@"
