package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/e2e/internal/tools"
)

func TestThePluginsWorkInK9s(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true}).bench(t)
	b.Worker("n1", b.namespace, "2")
	k9s, err := tools.K9s()
	must(t, err)
	plugins, err := os.ReadFile("../deploy/k9s-plugins.yaml")
	must(t, err)
	b.write("config/k9s/plugins/holdup.yaml", string(plugins))
	b.write("config/k9s/config.yaml", "k9s: {skipLatestRevCheck: true}\n")
	b.env[0] = strings.Replace(b.env[0], "=", "="+filepath.Dir(k9s)+string(os.PathListSeparator), 1)
	b.env = append(b.env, "USER=test", "TERMINFO="+filepath.Join(k9s, "../../share/terminfo"))
	_, pod := b.Served(b.namespace, "cart", "")
	b.Stall(pod, 0, "ImagePullBackOff", `Back-off pulling image "cart:9": not found`)
	node := b.Node("a-"+b.namespace, stage.Unreachable)

	for _, c := range []struct{ view, row, key, says string }{
		{"deployments", "cart", "W", "ImagePullFailing"},
		{"pods", pod.Name, "W", "ImagePullFailing"},
		{"services", "cart", "B", "Deleting Service " + b.namespace + "/cart"},
		{"nodes /" + node.Name, node.Name, "W", "NodeUnreachable"},
		{"nodes /" + node.Name, node.Name, "D", "Draining " + node.String()},
	} {
		opened, err := terminal.Start(b.command(k9s, "--splashless", "-n", b.namespace, "-c", c.view), roomy)
		must(t, err)
		t.Cleanup(opened.Close)
		shown := &screen{opened, t}
		shown.await("[1]", c.row, "Before delete")
		shown.press(c.key)
		shown.await(c.says)
		shown.press("q")
		shown.await("Before delete")
		opened.Close()
	}
}
