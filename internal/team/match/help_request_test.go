package match

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhichTextsCallForHelp(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"URGENT: prod is down, need help",
			"I am blocked on the missing API key. Could someone send it?",
			"Checkout is down for all EU customers, we need someone on it now",
			"Acme is threatening to churn over the export bug. This needs an engineering fix ASAP.",
			"Stuck on a failing migration and can't continue. Please help.",
			"I can’t proceed without database access — can anyone grant it?",
			"Blocker: the signing certificate has expired. Need an admin to renew it.",
			"This is blocking the release; who can approve the change?",
			"We need a decision on the venue by today or we lose the booking.",
			"Help! The import is deleting rows and it's urgent",
			"I fixed the typo, but I'm still blocked on credentials and need help.",
			"Login was fixed yesterday. Now search is down, please investigate immediately.",
			"The rollback didn't work and I need help urgently.",
			"Production outage, not resolved yet. Someone must look at this.",
			"Sev1: payments are failing. Escalating to the platform team.",
			"I'm stuck. If anyone can help, I'd be grateful.",
			"This needs to be fixed urgently: customers cannot log in.",
			"- status: blocked\n- needs a review from security",
			"Customer escalation: their checkout is broken and they will cancel unless it's fixed today. " +
				"Need engineering to look into it urgently.",
			"Urgent: our biggest client cannot pay their invoices and wants a fix before tomorrow.",
			"Can the infra team restart the runner? It's blocking all merges.",
			"I was about to deploy but I am blocked by an expired token, please advise",
			"No idea why the site is down. Need help ASAP.",
			"Blocked: waiting for the vendor. I need somebody to chase them.",
			"They threaten to leave unless the billing bug is fixed. Someone needs to look at this.",
			"The pipeline is broken and nobody can ship. Please help.",
			"Urgent help needed with the payroll run",
			"We urgently need the legal team to sign off on the contract.",
			"I got stuck on the OAuth callback and could use some help.",
			"I can't get any further until someone gives me access to the staging cluster.",
			"Help needed: deploys have been failing for an hour and the release is due at 5.",
			"Our top customer is about to cancel because SSO is broken. Someone please get on this today.",
			"I'm stuck: the migration deadlocks every time. Anyone have ideas?",
			"Escalation: Initech can't log in since this morning, and they need a fix before their launch tomorrow.",
			"This is a blocker for me. Who owns the billing service?",
			"Can't continue without the signing key. Please provide it.",
			"P1: search is down for enterprise tenants. Requesting backup.",
			"Please prioritize this: the payroll run is blocked and staff will not be paid on Friday.",
			"Could a maintainer merge #42? It's holding up the release.",
			"Urgent - the client is escalating, invoices are being double charged. Someone has to own this.",
			"Prod API is returning 500s for every request, please look into this as soon as you can.",
			"Customer Acme reports checkout is failing and they're losing sales; " +
				"this needs to be escalated to engineering.",
			"Blocked: need the test keys from whoever has them.",
			"A key account has asked for an urgent fix.",
			"Need someone to unblock me: the schema lock is held.",
			"Can anyone help? The site is offline.",
			"I can't run any tests. Could somebody restore the database?",
			"The customer is really upset and support can't reset the account. Please prioritize.",
			"An angry customer is demanding a refund, which I may not give. Can someone step in?",
			"Need approval for the refund before 3pm or the client walks.",
			"The contract lapses at midnight. Who has signing authority?",
			"The demo starts in 20 minutes and the staging site won't load. Help?",
			"The auditors want the logs within the hour. I can't export them. Who can?",
			"The webhook is failing for all merchants, can someone take a look?",
			"Out of quota, so the whole run has stopped. Can an admin raise the limit?",
			"I need a decision on the schema before I can continue.",
			"No one can log in to the CRM. IT, please help.",
			"SOS, the cluster lost quorum",
		},
		false: {
			"The DB outage is over; we need a decision on replicas next quarter.",
			"Broken links in production docs are now reported weekly. Please check the report.",
			"Requests are blocked until someone approves them in the admin UI.",
			"Decided: customers cannot change currency after purchase. Please share with support.",
			"Wrote the outage runbook. Can someone proofread it next week?",
			"The emergency stop button needs review by design, no rush.",
			"Customers cannot delete their own account by design; support needs to handle it.",
			"The scroll position gets stuck on Safari, low priority. Could someone check it sometime?",
			"Escalation policy: a P0 needs an engineer immediately.",
			"Tokens are revoked immediately on logout. This needs a review.",
			"Please check the new dropdown; it opens immediately on hover.",
			"The server is down for planned maintenance until 3pm. Please take note.",
			"The outage this morning is fixed; the cause was a full disk.",
			"Postmortem: checkout was down for an hour and we needed help from the vendor.",
			"Fixed the urgent login bug, no help needed.",
			"I'm no longer blocked, and don't need help any more.",
			"Not urgent, but could someone review the docs?",
			"If production is down, please call the on-call engineer immediately.",
			"In case of an outage, someone needs to update the status page.",
			"Ask for help when you are blocked.",
			"Please escalate urgent tickets if a customer is blocked.",
			"Should the queue get stuck, we would need help from the platform team.",
			"The critical section needs a review.",
			"Port 25 is blocked by the firewall, so please use 587.",
			"Use non-blocking sockets here; we need to support many clients.",
			"Added a `please help, urgent` label to the tracker.",
			"Prod is down, need help urgently. Update: resolved, never mind.",
			"Urgent tickets need an owner within an hour.",
			"The help page needs a fix for the drop-down.",
			"I need to fix the blocked users list today.",
			"Decision: blocked accounts require approval from an admin to be restored.",
			"Thanks for the help with the urgent release!",
			"Nothing is blocking us. Can someone take the notes tomorrow?",
			"The outage has been resolved. Could someone review the write-up?",
			"The runner is stuck on Node 18. We use pnpm. Tests are in spec/. CI caches them. Lint is separate. " +
				"Docs are built nightly. The logo needs a review.",
			"Fixed the production outage. Please review the postmortem.",
			"You can help by reading the outage report.",
			"The suite runs in 20 minutes now. Can someone review the speed-up?",
			"All the links in the old README are broken. Could someone tidy them next sprint?",
			"Who should own the template for angry customers?",
			"The office closes at 6pm. Can someone confirm the cleaning day?",
			"Could someone send me the slides by 5pm on Friday?",
			"Users are locked out after five failed logins. Can someone review the wording?",
			"Can't wait! Who can send me the launch video?",
			"The client was angry at first, but we agreed on a new date.",
			"Switched from blocking I/O to epoll, and added a --help flag.",
			"",
		},
	} {
		for _, text := range texts {
			if got := ReadHelpRequest(text); got.Complete() != want {
				t.Errorf("ReadHelpRequest(%q) = %+v", text, got)
			}
		}
	}
}

func TestQuotedOrHypotheticalTextIsNoHelpRequest(t *testing.T) {
	words := strings.Fields("please help urgent blocked need someone is down not was fixed and the İ \xff — ( ' " +
		"can now")
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var b strings.Builder
		for range r.IntN(12) {
			b.WriteString(" " + words[r.IntN(len(words))])
		}
		text := b.String()
		if p := ReadHelpRequest(text); p != ReadHelpRequest(strings.ToUpper(text)) {
			t.Fatalf("case matters in %q", text)
		}
		for _, framed := range []string{`It said "` + text + `"`, "Whenever" + text} {
			if p := ReadHelpRequest(framed); p != (HelpRequest{}) {
				t.Fatalf("ReadHelpRequest(%q) = %+v", framed, p)
			}
		}
	}
}
