package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/terminal"
)

const pluginComplaint = "the-login-service-is-down"

// plugin hands out the token in a file beside it, fails loudly if that is empty, and counts its runs.
const plugin = `#!/bin/sh
cd "$(dirname "$0")"
echo >>logins
if [ ! -s token ]; then
	printf '\033]0;from-the-plugin\007` + pluginComplaint + `\n' >&2
	exit 1
fi
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$(cat token)"
`

func TestTokenExpiresAndIsRenewed(t *testing.T) {
	// A login for each of the kinds that are watched would be several times as many.
	const fewLogins = 15
	b := sharedBench(t)
	b.Grant(contractor, "", readEverything)
	between := b.throughProxy()
	access, expiring := between.Access(), b.cluster.As(contractor).Token
	access.Plugin = b.write("plugin", plugin)
	must(t, os.Chmod(access.Plugin, 0o700))
	b.write("token", expiring)
	b.connect(access)

	b.survive(func(console *screen) {
		b.write("token", "")
		between.Inject(proxy.RejectToken(expiring))
		between.BreakWatches()
		console.awaitHeader(stale)
		console.press("?")
		console.await("describe it")
		console.press(terminal.Escape)
	}, func(console *screen) {
		b.write("token", access.Token)
		console.awaitFullSight()
		wantNoText(t, console.Raw(), "\x1b]0;from-the-plugin")
	})
	if logins := strings.Count(b.read("logins"), "\n"); logins > fewLogins {
		t.Errorf("the plugin ran %d times", logins)
	}
}
