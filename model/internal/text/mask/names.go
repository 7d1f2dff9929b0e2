package mask

import (
	"slices"
	"strings"
)

// stems are in every name that SecretName accepts.
var stems = []string{"pass", "pwd", "secret", "token", "key", "credential"}

var (
	passwordEndings = []string{"password", "passwd", "passphrase", "pwd"}
	secretEndings   = []string{
		"secret", "token", "credential", "credentials", "apikey", "accesskey", "privatekey", "secretkey", "accountkey", "signingkey",
		"encryptionkey", "masterkey", "licensekey", "sharedkey", "authkey", "secretkeybase",
	}
	// referenceEndings are those of settings that say where a secret is, or what it must be like.
	referenceEndings = []string{
		"pullsecret", "existingsecret", "tlssecret", "certsecret", "file", "path", "name", "ref", "key", "policy", "length", "env", "from", "url", "enabled", "required",
	}
)

var separators = strings.NewReplacer("_", "", "-", "", ".", "")

func endsIn(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func isPassword(name string) bool {
	lower := strings.ToLower(name)
	bare := strings.TrimRight(separators.Replace(lower), "0123456789")
	return endsIn(bare, passwordEndings) && name != "PWD" && name != "OLDPWD" || strings.HasSuffix(name, "Pass") || endsIn("-"+lower, []string{"_pass", "-pass", ".pass"}) && !strings.Contains(lower, "proxy") ||
		strings.Contains(bare, "password") && !endsIn(bare, referenceEndings)
}

// SecretName reports whether a field, a variable or a flag of this name is taken to hold a secret.
func SecretName(name string) bool {
	lower := strings.ToLower(name)
	if !hasStem(lower) {
		return false
	}
	bare := strings.TrimRight(separators.Replace(lower), "0123456789")
	return isPassword(name) || endsIn(bare, secretEndings) && (strings.HasSuffix(bare, "key") || !endsIn(bare, referenceEndings))
}

func hasStem(lower string) bool {
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(lower, stem) })
}

// isSwitch reports whether a value only turns something on or off.
func isSwitch(value string) bool {
	return slices.Contains([]string{"true", "false", "null", "nil", "YES", "NO"}, value)
}
