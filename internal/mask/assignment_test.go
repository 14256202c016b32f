package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// assignments have § where the credential is.
var assignments = []string{
	"export API_TOKEN=§", "API_TOKEN=§ npm start", "run it with DB_PASS=§, please", `export SECRET_KEY="§"`,
	"    POSTGRES_PASSWORD: §\n    POSTGRES_DB: shop", "  - MYSQL_PWD=§", "PGPASSWORD=§ psql", "ENV NPM_TOKEN §",
	"psql --password § --host db", "deploy --api-key=§", "login --token '§'", "db:\n  password: §  # rotate",
	"spring.datasource.password=§", `{"client_secret": "§", "id": 4}`, `{\"password\":\"§\"}`, `apiKey := "§"`,
	`password: str = "§"`, `os.environ["API_KEY"] = '§'`, `'db_password' => '§',`, "${DB_PASSWORD:-§}",
	"Server=db;Password=§;Database=shop", "https://example.com/a?access_token=§&page=2", "<password>§</password>",
	"- name: DB_PASSWORD\n  value: §", "`GITHUB_TOKEN=§`", `"A=1\nAPI_TOKEN=§\nB=2"`, "curl -s -u ann:§ localhost",
	"mysql -u root -p§ shop", "sshpass -p § ssh db", "CREATE USER app WITH PASSWORD '§';", "API_TOKEN=§\r\nB=2",
}

// ambiguousAssignments would be code or prose if the value were a plain word.
var ambiguousAssignments = []string{
	"token: §", "password = §", "the password is §.", "use password: §, then log in", `t.Setenv("API_KEY", "§")`,
	"with POSTGRES_PASSWORD: § it works", `token = "§"`, "**Password:** §", `curl -H "X-Api-Key: §" localhost`,
}

var ordinary = []string{
	"token = lexer.next()", "password: string", "password: string;", "max_tokens=4096", "MAX_TOKENS=4096", "key: value",
	"the token: it expired", "the password: it is too short", "token := tokens[i+1]", "self.password = password",
	"connect(user=user, password=password)", "password=pw,", "if password == other {", "Password: cfg.Password,",
	`password = input("Password: ")`, `API_KEY=os.getenv("API_KEY")`, "API_TOKEN=$API_TOKEN", `API_TOKEN="${TOKEN}"`,
	"GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}", "export API_TOKEN=$(pass show api)", "API_TOKEN=<your token>",
	"API_TOKEN=", "export API_TOKEN=…", "PASSWORD_FILE=/run/secrets/db", "TOKEN_URL=https://example.com/oauth2/token",
	"missing API_TOKEN: set it first", "the --password flag is gone", "--token TOKEN", "--password-stdin < file",
	"psql --no-password shop", "id-token: write", "password: SecretStr", "secret: Optional[str] = None",
	"PWD=/home/ann", "password: form.userInput", "password: Optional[str]", "secret: z.string().min(8)",
	"DB_PASSWORD=$(readFromVault)", "DB_PASSWORD=/run/App/db_login", "  password: hashedUserInput,",
	`password: "Enter your password",`, `PASSWORD = "password"`, `token: "keyword.operator"`, "SORT_KEY=name",
	"API_KEY: process.env.API_KEY,", "token = base64.b64decode(raw)", "apiKey: apiKey2,", "the password is wrong",
	"password_min_length: 12", "Token::Ident(name)", "password_reset.txt:12", "mysql -p shop", "token: Token<'a>",
	"--- PASS: TestLogin2 (0.01s)", `print("token=" + repr(raw2))`, "cfg.PrivateKey = testRSA2048PrivateKey",
	`fail("UNEXPECTED_TOKEN", "line2")`, "AUTH_KEY = 0x115",
	"secret := hs.handshakeSecret.Next(hs.transcript)", "DB_PASSWORD=${PG_PW_2}", "password: $DB_PW_2",
	"/tmp/TestOnlyWhatWasAgreedLeavesTheMachinecode1234567890/001/home/shop/cart.py",
	"/Users/JDoe/Code/MyApp/Sources/UI/OAuth2/SSOLogin/V2/APIClient/HTTPSession.swift",
	"src/main/java/org/springframework/security/oauth2/client/registration/ClientRegistration.java",
	`"integrity": "sha512-` + strings.Repeat("Qk7x", 21) + `Zg=="`,
}

func checkMasked(t *testing.T, form, secret string) {
	t.Helper()
	text, want := strings.ReplaceAll(form, "§", secret), strings.ReplaceAll(form, "§", Mark)
	if got := Secrets(text); got != want {
		t.Fatalf("Secrets(%q) = %q, want %q", text, got, want)
	}
}

func TestAssignedValuesAreMasked(t *testing.T) {
	for _, secret := range []string{"hunter22", "s3cr3t-Pa55", "P@ssw0rd!", "swordfish", "correct-horse-battery"} {
		for _, form := range assignments {
			checkMasked(t, form, secret)
		}
		for _, form := range ambiguousAssignments {
			if isMixed(secret) {
				checkMasked(t, form, secret)
			}
		}
	}
	checkMasked(t, "--password §", "x")
	checkMasked(t, `DB_PASSWORD="§"`, `correct \"horse\" battery`)
	checkMasked(t, "API_TOKEN=§", body(2*longestJudged))
	for _, form := range []string{"STRIPE_KEY=§", "SECRET_KEY_BASE: §", "API_TOKEN_PROD=§", "set aws_session_token §"} {
		checkMasked(t, form, body(32))
	}
}

// A password can look like anything, so a few are taken for code. The share of those stays small.
func TestGeneratedPasswordsInSettingsAreMasked(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const tries, mostMissed = 5000, 1
	r := rand.New(rand.NewPCG(5, 6))
	for _, alphabet := range []string{letters, letters + "0123456789", letters + "0123456789!@#%^&*()-_.+$=?[]{}<>/~:"} {
		for _, form := range []string{"export DB_PASSWORD=", "POSTGRES_PASSWORD: ", "  password: ", "db.password="} {
			var missed []string
			for range tries {
				secret := make([]byte, 16)
				for i := range secret {
					secret[i] = alphabet[r.IntN(len(alphabet))]
				}
				if strings.Contains(Secrets(form+string(secret)), string(secret[2:14])) {
					missed = append(missed, string(secret))
				}
			}
			if len(missed) > mostMissed {
				t.Errorf("%q let %d of %d through, such as %q", form, len(missed), tries, missed[0])
			}
		}
	}
	checkMasked(t, "export DB_PASSWORD=§", ">9Dkj)SLeqvsDN*w")
	checkMasked(t, "  password: §", "CqbuLaywyjucLzfq")
	checkMasked(t, "DB_PASSWORD='§'", "+if!~udn[04da^-}")
	checkMasked(t, "JWT_SECRET=§", "my.own.secret")
	checkMasked(t, "Server=db;Pwd=§;", "pw13x")
	checkMasked(t, `define("DB_PASSWORD", "§");`, "pw27x")
	checkMasked(t, "STRIPE_KEY=§", "key11abc123")
}

func TestCodeAndProseAreUntouched(t *testing.T) {
	for _, text := range ordinary {
		if got := Secrets(text); got != text {
			t.Errorf("Secrets(%q) = %q", text, got)
		}
	}
}

// Among any ordinary lines, a generated credential is masked and nothing else is, by
// each of the package's functions alike.
func TestOnlyTheCredentialIsMasked(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	for range 3000 {
		secret := make([]byte, 12+r.IntN(40))
		for i := range secret {
			secret[i] = alphabet[r.IntN(len(alphabet))]
		}
		secret[r.IntN(len(secret))] = '7'
		form := pick(ordinary) + "\n" + pick([]string{pick(assignments), pick(ambiguousAssignments)}) + "\n" +
			pick(ordinary)
		checkMasked(t, form, string(secret))
		text := strings.ReplaceAll(form, "§", string(secret))
		if got := strings.Join(Lines(strings.Split(text, "\n")), "\n"); got != Secrets(text) || !SecretText(text) ||
			SecretText(got) {
			t.Fatalf("Lines, Secrets and SecretText disagree on %q", text)
		}
	}
}

func TestMaskingTwiceChangesNothing(t *testing.T) {
	parts := []string{
		"API_TOKEN", "password", "--token", "key", "=", ":", ": ", " = ", " ", "\n", `"`, "'", `\`, ",", ";", "&", "<",
		">",
		"://", "@", "/", "hunter2", "x", Mark, "é", "\xff", "Bearer ", "curl -u a:", strings.Repeat("Qk7x", 8),
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		var text strings.Builder
		for range r.IntN(14) {
			text.WriteString(parts[r.IntN(len(parts))])
		}
		if once := Secrets(text.String()); Secrets(once) != once ||
			SecretText(text.String()) != (once != text.String()) {
			t.Fatalf("Secrets(%q) = %q, and then %q", text.String(), once, Secrets(once))
		}
	}
}
