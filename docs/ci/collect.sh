#!/usr/bin/env bash
# Puts each learner's work in class/ID.zip. A line of learners.txt is: ID URL [COMMIT]
# Without a commit it takes the newest. marks/learners.txt records the commits that were taken.
set -euo pipefail

export GIT_TERMINAL_PROMPT=0
if [ -n "${LEARNERS_TOKEN:-}" ]; then # sent to that one host only
    login=$(printf 'oauth2:%s' "$LEARNERS_TOKEN" | base64 | tr -d '\n')
    export GIT_CONFIG_COUNT=1
    export GIT_CONFIG_KEY_0="http.https://$LEARNERS_HOST/.extraHeader"
    export GIT_CONFIG_VALUE_0="Authorization: Basic $login"
fi

store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
git init --quiet --bare "$store"
# This outranks a learner's .gitattributes, which could leave their code out of the zip.
mkdir -p "$store/info"
echo '* -export-ignore -export-subst' >"$store/info/attributes"
mkdir class
mkdir -p marks
: >marks/learners.txt

# Without a byte-order mark, carriage returns, comments and blank lines.
sed $'1s/^\xef\xbb\xbf//; s/\r$//; /^#/d; s/[[:space:]]#.*//' learners.txt | awk NF |
    while read -r id url commit; do
        if [ -e "class/$id.zip" ] || [ -e "class/$id" ]; then
            echo "learners.txt lists $id twice" >&2
            exit 2
        fi
        if git -C "$store" fetch --quiet --depth 1 -- "$url" "${commit:-HEAD}" </dev/null &&
            git -C "$store" archive --output "$PWD/class/$id.zip" FETCH_HEAD; then
            commit=$(git -C "$store" rev-parse 'FETCH_HEAD^{commit}')
        else
            echo "The repository of $id could not be fetched" >&2
            rm -f "class/$id.zip"
            mkdir "class/$id" # reported as unreadable, never as a zero
            touch "class/$id/THE REPOSITORY COULD NOT BE FETCHED"
        fi
        echo "$id $url $commit" >>marks/learners.txt
    done
