package mask

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// In each text, X stands for the secret.
var secrets = []string{
	`a --password=X --ip=b`, `--db-password X --ip b`, `--password="X" b`, `--password 'X'`, `{\"--password\":\"X\"}`, `["--password", "X", "-v"]`, `map[--password:X]`,
	`--token=X`, `-api-key X`, `login failed: password=X user=shop`, `DB_PASSWORD=X`, `DB_PASSWORD_PROD=X`, `Server=db;Pwd=X;Database=shop`, `AWS_SECRET_ACCESS_KEY=X`,
	`open shop:X@tcp(db:3306)/shop`, `dsn="shop:X@db.example.com:5432/shop"`, `amqp://u:X@mq:5672/v x@y`, `redis://:X@cache`, `https://h/p?a=1&access_token=X&b=2`, `https://h/p?sig=X`,
	`Authorization: Bearer X`, `headers=map[Authorization:[Basic X]]`, `{"authorization":"Bearer X"}`, `{"user":"u","dbPassword": "X"}`, `{'clientSecret': 'X'}`,
	`clientSecret: X`, `invalid password: X`, `token: X`, `{User:shop Password:X}`, `map[token:X]`, `:api_key => "X"`, `x-api-key: X`,
}

func TestSecretsAreHidden(t *testing.T) {
	for _, form := range secrets {
		for _, secret := range []string{"hunter2", "c0rrect-h0rse", "P@ss!w0rd#", "swordfish", "QUJD+RA=="} {
			text, want := strings.Replace(form, "X", secret, 1), strings.Replace(form, "X", Placeholder, 1)
			if got := Text(text); got != want || Text(got) != want {
				t.Errorf("%s\nbecomes %s\nand then %s", text, got, Text(got))
			}
		}
	}
}

func TestErrorsStayReadable(t *testing.T) {
	for _, text := range []string{
		`failed to get secret: secrets "db-password" not found`, `secret: db-login`, `secret="shop/tls" is missing`, `couldn't find key password in Secret shop/db`,
		`Secret shop/db-password: not found`, `failed to fetch oauth token: 401 Unauthorized`, `cannot get token: Post "https://id.example.com": EOF`,
		`failed to refresh credentials: AccessDenied: no`, `Access denied for user 'shop' (using password: YES)`, `cannot read password: permission denied`,
		`ghcr.io/acme/token:1.2@sha256:0123`, `app:1.2@sha256:0123abc`, `dial tcp auth-token:8080: refused`, `--password-file=/etc/pw`, `Bearer token is missing`,
		`User "system:serviceaccount:ops:external-secret" cannot list`, `password authentication failed for user "shop"`, `imagePullSecret=regcred`, `mail ops@example.com: sent`,
	} {
		if got := Text(text); got != text {
			t.Errorf("%s\nbecomes %s", text, got)
		}
	}
}

func TestDocument(t *testing.T) {
	const document = `{"args":["run","--db-password","X","--token=X","-v"],"env":[{"name":"API_TOKEN","value":"X"},{"name":"MODE","value":"a"}],"clientSecret":"X","fence":{"ip":"X"},"secretName":"tls"}`
	for mode, want := range map[Mode]string{
		Replace: `{"args":["run","--db-password","[redacted]","--token=[redacted]","-v"],"clientSecret":"[redacted]","env":[{"name":"API_TOKEN","value":"[redacted]"},{"name":"MODE","value":"a"}],"fence":"[redacted]","secretName":"tls"}`,
		Omit:    `{"args":["run","-v"],"env":[{"name":"MODE","value":"a"}],"secretName":"tls"}`,
	} {
		var tree map[string]any
		if err := json.Unmarshal([]byte(document), &tree); err != nil {
			t.Fatal(err)
		}
		hidden := Document(tree, []string{"fence"}, mode)
		if got, _ := json.Marshal(tree); string(got) != want || !slices.Equal(hidden, []string{"args[2]", "args[3]", "clientSecret", "env[API_TOKEN].value", "fence"}) {
			t.Errorf("mode %d gives %s, without %v", mode, got, hidden)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, form := range secrets {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); got != text && !strings.Contains(got, Placeholder) {
			t.Errorf("%q changed to %q, with nothing hidden", text, got)
		}
	})
}
