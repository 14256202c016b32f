#!/bin/sh
# Stands in for Claude Code in the playbook's tests. It plays the starter's agents for one
# product, shop, in the least of the stream-json protocol that the bridge needs. Each run
# reports 1,000 tokens. While ~/logged-out exists, it fails as Claude Code does without a login.

says() { case $prompt in *"$1"*) return 0 ;; esac; return 1; }

# word_after prints the word that follows some text in the prompt.
word_after() {
	rest=${prompt#*"$1"}
	echo "${rest%% *}"
}

builder() {
	if says "bug clear "; then
		echo "total: right" >>products/shop/app.txt
		huddle playbook bug clear "$(word_after "bug clear ")"
	elif says "shop is in REFINE"; then
		mkdir -p products/shop/mvp-specs
		echo "A page that takes orders." >products/shop/mvp-specs/plan.md
	elif says "shop is in DEPLOY"; then
		: >"$HOME/deployed"
	elif says "The key is in app.txt"; then
		echo "key: from the environment" >products/shop/app.txt
	else
		echo "key: hunter2" >products/shop/app.txt
		echo 'test -e "$HOME/deployed"' >products/shop/health.sh
	fi
}

play() {
	case $HUDDLE_AS in
	researcher)
		says "Pre-orders for bakeries" || return 1
		mkdir -p products/shop/specs
		echo "People queue for bread." >products/shop/specs/problem.md
		;;
	builder) builder ;;
	security)
		read -r line <products/shop/app.txt
		case $line in
		*hunter2*) huddle playbook reject shop --as security "The key is in app.txt" ;;
		*) huddle playbook approve shop --as security ;;
		esac
		;;
	*) says "shop is in EVOLVE" || huddle playbook approve shop --as "$HUDDLE_AS" ;;
	esac
}

result() {
	printf '{"type":"result","is_error":%s,"result":"%s","usage":{"input_tokens":%s}}\n' "$@"
}

read -r _
echo '{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}'
while read -r prompt; do
	echo '{"type":"system","subtype":"init","session_id":"scripted"}'
	if [ -e "$HOME/logged-out" ]; then
		result true "Not logged in · Please run /login" 0
	elif play </dev/null >&2; then
		result false "Done." 1000
	else
		result true "The script failed." 1000
	fi
done
