package console

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// sitAtFleet takes a nil source for a cluster that is down.
func sitAtFleet(t *testing.T, sources map[string]kube.Source) *desk {
	t.Helper()
	contexts := slices.Sorted(maps.Keys(sources))
	followed := fleet.Follow(t.Context(), contexts, func(ctx context.Context, name string) (*session.Session, error) {
		if sources[name] == nil {
			return nil, errors.New("connection refused")
		}
		return session.Start(ctx, sources[name], model.Settings{Context: name}), nil
	})
	d := sitWith(t, Options{Fleet: followed, Pattern: "*", Contexts: contexts}, text.Look{}, 80, 24)
	d.send(fleetMsg(followed.Members())) // a cluster may have failed before the desk began to wait
	return d
}

func (d *desk) wantScreen(patterns ...string) {
	d.tb.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(d.View()) {
			d.tb.Errorf("nothing matches %q in\n%s", pattern, d.View())
		}
	}
}

func TestOneCauseInTwoClustersIsOneLine(t *testing.T) {
	d := sitAtFleet(t, map[string]kube.Source{"arn:cluster/eu": incident(t), "us": incident(t)})
	d.wantScreen(`CLUSTER`, `Node worker-7 is unreachable.* eu,us `, `@eu`)
	d.press("1 enter j j j c")
	d.wantScreen(`›.*Namespace orders.* us `, `--context us `)
	if copied := d.out.String(); copied == "" || !slices.Equal(d.clusters[1].asked.Focus, []object.Key{d.browser.selection().subject}) || d.clusters[0].asked.Focus != nil {
		t.Errorf("copied %q; the clusters are asked about %v and %v", copied, d.clusters[0].asked.Focus, d.clusters[1].asked.Focus)
	}
	for _, keys := range []string{"2", "4", "5", ":svc enter"} {
		d.press(keys)
		d.wantScreen(`CLUSTER.*\n(.*\n)?.* eu[ ,]`, `[ ,]us `)
	}
}

func TestAClusterThatIsDownIsNeverClear(t *testing.T) {
	d := sitAtFleet(t, map[string]kube.Source{"eu": newFeed(0, 1), "us": nil})
	d.wantScreen(`1 of 2 live, us down  1 blind spot`, `Nothing is listed in 1 of 2 clusters\.\s+Not\s+known:\s+us\s+\(down\)`)
	d.press("b")
	d.wantScreen(`live +eu`, `down +us`, `@us \(Unreachable\): connection refused`)

	d = sitAtFleet(t, map[string]kube.Source{"eu": nil})
	d.press("1 X m x y U esc ctrl+p esc N esc C")
	d.press("esc")
	d.wantScreen(`0 of 1 live`, `Nothing is known of eu \(down\)`)
}

// skewed is a cluster whose clock is a day ahead.
type skewed struct{ *feed }

func (skewed) Now() time.Time { return time.Now().Add(24 * time.Hour) }

func TestEachClusterKeepsItsClock(t *testing.T) {
	d := sitAtFleet(t, map[string]kube.Source{"eu": newFeed(1, 0), "us": skewed{newFeed(1, 0)}})
	d.wantScreen(`2 Widgets +eu,us +5d`, `w0 +eu +4d`, `w0 +us +5d`)
}

func TestMarksStayInOneCluster(t *testing.T) {
	d := sitAtFleet(t, map[string]kube.Source{"eu": newFeed(2, 0), "us": newFeed(2, 0)})
	d.press("m G m")
	if d.wantScreen(`2 marked @eu`, `marked objects are in eu`); strings.Count(d.View(), "*") != 4 {
		t.Errorf("want the pattern, the cause and two objects with a star:\n%s", d.View())
	}
}
