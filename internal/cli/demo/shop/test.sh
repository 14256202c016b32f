# The shop's one test: a payment must not outlast the page that waits for it.
setting() { while read -r name _ value; do test "$name" != "$2" || echo "$value"; done <"src/$1.py"; }
longest=$(($(setting checkout TIMEOUT) * $(setting retry ATTEMPTS)))
limit=$(setting page TIME_LIMIT)
if test "$longest" -gt "$limit"; then
	echo "FAIL: a payment can take $longest s, and the page gives up after $limit s"
	exit 1
fi
echo ok
