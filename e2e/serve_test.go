package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/loopback"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/tools"
)

// exporter is a running holdup serve.
type exporter struct {
	*job
	address string
}

func (u *user) serve(flags ...string) exporter {
	u.t.Helper()
	address, err := loopback.FreeAddress()
	must(u.t, err)
	started := exporter{u.start(with([]string{"serve", "--older-than", "0s", "--listen", address}, flags...)...), address}
	started.await(func() error {
		_, err := fetch(address, "/readyz")
		return err
	})
	return started
}

// awaitMetrics returns the metrics once they hold the given text.
func (e exporter) awaitMetrics(parts ...string) (metrics string) {
	e.t.Helper()
	e.await(func() (err error) {
		if metrics, err = fetch(e.address, "/metrics"); err != nil {
			return err
		}
		return holds(metrics, parts...)
	})
	return metrics
}

func fetch(address, path string) (string, error) {
	client := http.Client{Timeout: poll.Patience}
	response, err := client.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return string(body), errors.Join(err, response.Body.Close())
}

// prometheus is a real server that scrapes one exporter.
type prometheus struct {
	*job
	address string
}

func (u *user) scrape(target exporter) prometheus {
	u.t.Helper()
	program, err := tools.Prometheus()
	must(u.t, err)
	address, err := loopback.FreeAddress()
	must(u.t, err)
	config := u.write("prometheus.yaml", fmt.Sprintf(
		"scrape_configs: [{job_name: holdup, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", target.address))
	return prometheus{u.spawn(program, "--config.file", config, "--storage.tsdb.path", u.path("tsdb"), "--web.listen-address", address), address}
}

// awaitSeries waits until a query has so many results.
func (p prometheus) awaitSeries(count int, query string) {
	p.t.Helper()
	p.await(func() error {
		body, err := fetch(p.address, "/api/v1/query?query="+url.QueryEscape(query))
		var reply struct {
			Data struct{ Result []json.RawMessage }
		}
		if err == nil {
			err = json.Unmarshal([]byte(body), &reply)
		}
		if err == nil && len(reply.Data.Result) != count {
			err = fmt.Errorf("want %d series of %s, got %s", count, query, body)
		}
		return err
	})
}

func TestPrometheusSeesTheModuleSeriesAppearAndGo(t *testing.T) {
	b := sharedBench(t)
	served := b.serve()
	scraper := b.scrape(served)
	scraper.awaitSeries(1, "holdup_live == 1")

	module := stage.Module{Runtime: "tenant-c05d", Kind: "Telemetry"}
	labels := fmt.Sprintf(`{condition="moduleCRWarning",kyma_name=%q,module_name=%q}`, module.Runtime, module.Name())
	series := "holdup_module_condition" + labels
	resource := b.BlockModule(module)
	_, manifest := b.RemoveRuntime(module)
	scraper.awaitSeries(1, series+" == 1")
	scraper.awaitSeries(1, `holdup_stuck_deletions{kind="Manifest",namespace="kcp-system",cause="UserActionRequired",actor="user"} >= 1`)

	legacy := b.serve("--legacy-module-metric")
	legacy.awaitMetrics("lifecycle_mgr_module_condition" + labels + " 1")
	must(t, legacy.Signal(syscall.SIGTERM))
	legacy.exits(exitDone)

	b.SetStatus(resource, "state: Deleting")
	scraper.awaitSeries(0, series)
	b.SetStatus(resource, "state: Warning")
	scraper.awaitSeries(1, series+" == 1")
	b.SetFinalizers(manifest)
	scraper.awaitSeries(0, series)
	scraper.awaitSeries(1, "holdup_live == 1")
}

func TestMetricsPassPromtool(t *testing.T) {
	b := sharedBench(t)
	held := b.held("one-of-a-kind")
	b.LoadBalancer(stage.Service.In(b.namespace, "unserved"))
	b.Pool(b.namespace, 2).Add(stage.Unreachable, time.Minute)
	served := b.serve()
	_, err := fetch(served.address, "/healthz")
	must(t, err)
	metrics := served.awaitMetrics(
		fmt.Sprintf(`kind="ConfigMap",namespace=%q} 1`, b.namespace), "holdup_stuck_deletion_oldest_age_seconds",
		"holdup_problems", `holdup_remediations{state="soonMatching"}`, "holdup_blind_spots", "holdup_live 1")
	wantNoText(t, metrics, held.Name)

	promtool, err := tools.Promtool()
	must(t, err)
	b.spawn("/bin/sh", "-c", `"$0" check metrics <"$1"`, promtool, b.write("metrics.txt", metrics)).exits(0)
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool, err := tools.Promtool()
	must(t, err)
	rules, err := filepath.Abs("../deploy/alerts_test.yaml")
	must(t, err)
	newUser(t).spawn(promtool, "test", "rules", rules).exits(0)
}

func TestTheShippedRoleIsEnoughAndRunsNoCommands(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext}).bench(t)
	manifest, err := filepath.Abs("../deploy/holdup.yaml")
	must(t, err)
	b.spawn("/bin/sh", "-c", `kubectl apply -f "$0"`, manifest).exits(0)
	const account = "--as=system:serviceaccount:holdup:holdup"
	for _, right := range []string{"nodes --subresource=proxy", "pods --subresource=exec"} {
		wantText(t, b.shell("kubectl auth can-i get "+right+" "+account).exits(1).stdout.String(), "no")
	}
	b.podOnLostNode()
	resource, _, _ := b.operated(stage.Operator{Health: stage.ScaledToZero})
	b.Delete(resource)
	b.serve(account).awaitMetrics(`cause="NodeUnreachable",kind="Pod"`, `cause="ControllerDown",kind="Widget"`, "holdup_blind_spots 0")
}
