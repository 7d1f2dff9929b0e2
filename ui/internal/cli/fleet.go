package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/settings"
)

const defaultFleetTimeout = 20 * time.Second

// fleetOptions are --contexts, and what follows from it.
type fleetOptions struct {
	patterns []string
	timeout  time.Duration
	// contexts are those that match. There are none without --contexts.
	contexts []string
	// members are the clusters as they answered a list.
	members []fleet.Member
}

func (f *fleetOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.patterns, "contexts", nil, "show every context that matches this `PATTERN`, such as 'prod-*', in one console or list; may be repeated")
	durationVar(flags, &f.timeout, "contexts-timeout", defaultFleetTimeout, "how long a list waits for each of --contexts, before it names it as a blind spot")
}

func (f *fleetOptions) on() bool { return len(f.contexts) > 0 }

// name is what the fleet is called on the screen.
func (f *fleetOptions) name() string { return strings.Join(f.patterns, " ") }

// notWithContexts are the flags that --contexts contradicts, by the reason.
var notWithContexts = []struct {
	reason string
	flags  []string
}{
	{"both choose the cluster", []string{"context", "cluster", "server"}},
	{"a recording or a dump has one cluster", []string{"from", "demo"}},
	{"a target belongs to one cluster", []string{"target-context"}},
	{"each cluster has its own login, in the kubeconfig", []string{
		"user", "token", "username", "password", "client-certificate", "client-key", "certificate-authority", "tls-server-name", "insecure-skip-tls-verify",
	}},
}

// prepareFleet checks that --contexts goes with the rest of the command line, and finds its contexts.
func (c *cli) prepareFleet(command *cobra.Command, args []string) (err error) {
	flags := command.Flags()
	switch {
	case !flags.Changed("contexts") && flags.Changed("contexts-timeout"):
		return usageErrorf("--contexts-timeout goes with --contexts")
	case !flags.Changed("contexts"):
		return nil
	case c.fleet.timeout <= 0:
		return usageErrorf("--contexts-timeout must be positive")
	}
	for _, conflict := range notWithContexts {
		if at := slices.IndexFunc(conflict.flags, flags.Changed); at >= 0 {
			return usageErrorf("--contexts and --%s exclude each other: %s", conflict.flags[at], conflict.reason)
		}
	}
	switch name := command.Name(); {
	case name == "serve" || name == "record" || name == "mcp":
		return usageErrorf("%s does not take --contexts; run one for each cluster, with --context", name)
	case (name == "timeline" || name == "report") && len(args) > 0:
		return usageErrorf("%s of one object does not take --contexts; name its cluster with --context", name)
	case command.HasParent() && !slices.Contains([]string{"stuck", "problems", "remediations", "timeline", "report"}, name):
		return usageErrorf("%s works on one cluster, and does not take --contexts; name the cluster with --context", name)
	}
	known, err := kube.ReadContexts(c.kube)
	if err != nil {
		return err
	}
	c.fleet.contexts, err = fleet.Match(c.fleet.patterns, known)
	return err
}

// connector connects to one context of the fleet. No login may prompt, since all of them run at once.
func (c *cli) connector(follow bool) fleet.Connect {
	flags := c.kube
	return func(ctx context.Context, name string) (*session.Session, error) {
		cluster, err := kube.Connect(ctx, kube.Options{
			Flags: flags.ForContext(name), Follow: follow, Unattended: true,
			AllowWrites: c.allowWrites, StateDir: settings.StateDir(), Catalog: c.settings.Finalizers,
		})
		if err != nil {
			return nil, err
		}
		return c.start(ctx, cluster), nil
	}
}

// askFleet asks every cluster. As with one cluster, the command fails if there is no answer at all.
func (c *cli) askFleet(ctx context.Context, question answer.Question) (view session.View, err error) {
	if c.fleet.members, err = fleet.Ask(ctx, c.fleet.contexts, c.connector(false), question, c.fleet.timeout); err != nil {
		return view, err
	}
	view = fleet.Merge(c.fleet.members, time.Now().UTC().Truncate(time.Second))
	var failed []string
	for _, m := range c.fleet.members {
		if m.State() != fleet.Live {
			failed = append(failed, m.Context)
		}
	}
	if !slices.ContainsFunc(c.fleet.members, fleet.Member.Observed) {
		var reasons []string
		for _, spot := range view.BlindSpots {
			reasons = append(reasons, spot.Cluster+": "+spot.Message)
		}
		return view, errors.New("no cluster answered: " + strings.Join(reasons, "; "))
	}
	if len(failed) > 0 && !c.output.isData() {
		c.remark(fmt.Sprintf("No full answer from %d of %d clusters: %s.", len(failed), len(c.fleet.members), strings.Join(failed, ", ")))
	}
	return view, nil
}

// clock is the time of the answer about an object, on its own cluster's clock.
func (c *cli) clock(view session.View, of answer.Ref) time.Time {
	if at := slices.Index(c.fleet.contexts, of.Cluster); at >= 0 {
		return c.fleet.members[at].View.ObservedAt
	}
	return view.ObservedAt
}

// clusterStatus is an entry of "clusters" in the document.
type clusterStatus struct {
	Name string `json:"name"`
	// Answered is false where the cluster's items may be missing or out of date.
	Answered   bool      `json:"answered"`
	ObservedAt time.Time `json:"observedAt,omitzero"`
}

func (f *fleetOptions) statuses() (all []clusterStatus) {
	for _, m := range f.members {
		all = append(all, clusterStatus{m.Context, m.State() == fleet.Live, m.View.ObservedAt})
	}
	return all
}
