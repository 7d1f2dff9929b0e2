package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdup/holdup/ui/internal/alerts"
	"github.com/holdup/holdup/ui/internal/names"
)

// No argument names a file, a server or a credential.

func (s *toolServer) addTools() {
	addTool[problemsCall](s, "problems", columns, "List the root causes of what is failing, the new and the wide first. Start here.")
	addTool[stuckCall](s, "stuck", columns, "List the deletions that are overdue, with their root causes.")
	addTool[whyCall](s, "why", prose, "Explain an object: the chain to its root cause, the evidence, the suspect change and the fix. "+
		"For one that reports no trouble: the path of a request to it, leads, and what was not checked.")
	addTool[timelineCall](s, "timeline", columns, "List what changed and who changed it, in the cluster, a namespace or one object.")
	addTool[logsCall](s, "logs", prose, "Show the log that tells of an object, its own or its controller's, with the fatal line first and repeats folded.")
	addTool[preflightCall](s, "preflight", prose, "Say what a delete, a drain or a Helm uninstall would destroy and break, and the safe order. Nothing is changed.")
	addTool[reachCall](s, "reach", prose, "Say whether a workload can reach a Service, a workload, a host name or an address. It goes by policies, ports and names, and sends nothing.")
	addTool[alertCall](s, "alert", prose, "Give the root causes behind alerts.")
	addTool[remediationsCall](s, "remediations", columns, "List the Nodes that a NodeHealthCheck is concerned with, and what happens next.")
}

type paged struct {
	Page int `json:"page,omitempty" jsonschema:"the page of a long answer, counted from 1"`
}

func (p paged) page() int { return p.Page }

type placed struct {
	Namespace string `json:"namespace,omitempty" jsonschema:"the namespace of the object; a list without it covers all"`
	paged
}

func (p placed) apply(c *cli) error {
	if p.Namespace == "" {
		return nil
	} else if validation.IsDNS1123Label(p.Namespace) != nil {
		return fmt.Errorf("%q is no name of a namespace", p.Namespace)
	}
	c.kube.Context.Namespace, c.everywhere = p.Namespace, false
	return nil
}

// name returns an object as the arguments of a command.
func (p placed) name(c *cli, object string) ([]string, error) {
	_, err := names.Parse([]string{object})
	return []string{object}, cmp.Or(err, p.apply(c))
}

type widened struct {
	Wide bool `json:"wide,omitempty" jsonschema:"list each thing that the short answer folds"`
}

func (w widened) widen(c *cli) {
	if w.Wide {
		c.output = asWide
	}
}

type listed struct {
	placed
	widened
	OlderThan string `json:"olderThan,omitempty" jsonschema:"how long trouble must last to be listed; 0s shows what has just begun"`
	Actor     string `json:"actor,omitempty" jsonschema:"only causes for which this one has to act: admin, owner or nobody"`
	Cause     string `json:"cause,omitempty" jsonschema:"only causes with this code, such as ImagePullFailing"`
}

func (l listed) filter(c *cli) (causeFilter, error) {
	filter := causeFilter{}
	if l.widen(c); l.Actor != "" {
		filter.actors = []string{l.Actor}
	}
	if l.Cause != "" {
		filter.codes = []string{l.Cause}
	}
	return filter, cmp.Or(l.apply(c), filter.check(), setGiven("olderThan", (*duration)(&c.olderThan), l.OlderThan))
}

func setGiven(name string, to pflag.Value, value string) error {
	if value == "" {
		return nil
	} else if strings.HasPrefix(value, "-") {
		return fmt.Errorf("%s must not be negative", name)
	} else if err := to.Set(value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

type problemsCall struct {
	listed
	Since string `json:"since,omitempty" jsonschema:"only what began in this time, such as 20m or 1d"`
}

func (a problemsCall) answer(ctx context.Context, c *cli) error {
	var began since
	filter, err := a.filter(c)
	if err = cmp.Or(err, setGiven("since", &began, a.Since)); err != nil {
		return err
	}
	return c.problems(ctx, filter, began)
}

type stuckCall struct {
	listed
	All bool `json:"all,omitempty" jsonschema:"also list deletions that are not overdue"`
}

func (a stuckCall) answer(ctx context.Context, c *cli) error {
	filter, err := a.filter(c)
	if err != nil {
		return err
	}
	return c.stuck(ctx, filter, a.All)
}

// chosen names objects in one of three ways.
type chosen struct {
	Object string `json:"object,omitempty" jsonschema:"KIND/NAME, such as deployment/cart"`
	placed
	Selector    string `json:"selector,omitempty" jsonschema:"a label selector, in place of object"`
	HelmRelease string `json:"helmRelease,omitempty" jsonschema:"the name of a Helm release, in place of object"`
}

func (a chosen) selection(c *cli) (args []string, several selection, err error) {
	switch several = (selection{selector: a.Selector, release: a.HelmRelease}); {
	case several.ways()+min(len(a.Object), 1) != 1:
		return nil, several, errors.New("give one of object, selector and helmRelease")
	case a.Object == "":
		return nil, several, a.apply(c)
	}
	args, err = a.name(c, a.Object)
	return args, several, err
}

type whyCall struct{ chosen }

func (a whyCall) answer(ctx context.Context, c *cli) error {
	args, several, err := a.selection(c)
	if err != nil {
		return err
	}
	return c.why(ctx, args, several, gate{})
}

type preflightCall struct {
	chosen
	widened
	Drain    bool `json:"drain,omitempty" jsonschema:"try out a drain of the Node, or of the Nodes that the selector matches, in place of a delete"`
	Together bool `json:"together,omitempty" jsonschema:"drain the selector's Nodes all at once"`
}

func (a preflightCall) answer(ctx context.Context, c *cli) error {
	args, several, err := a.selection(c)
	switch a.widen(c); {
	case err != nil:
		return err
	case a.Selector != "" && !a.Drain, a.Together && a.Selector == "", a.Drain && a.HelmRelease != "":
		return errors.New("drain goes with a Node or a selector of Nodes, a selector needs it, and together needs both")
	}
	return c.preflight(ctx, args, several, a.Drain, a.Together)
}

type timelineCall struct {
	Object string `json:"object,omitempty" jsonschema:"KIND/NAME; without it, all that changed"`
	placed
	widened
	Since string `json:"since,omitempty" jsonschema:"how far to go back; by default 1h, and for one object all the way"`
}

func (a timelineCall) answer(ctx context.Context, c *cli) (err error) {
	var args []string
	var back since
	if a.widen(c); a.Object != "" {
		args, err = a.name(c, a.Object)
	}
	if err = cmp.Or(err, a.apply(c), setGiven("since", &back, a.Since)); err != nil {
		return err
	}
	return c.timeline(ctx, args, back)
}

type logsCall struct {
	Object string `json:"object" jsonschema:"KIND/NAME, such as deployment/cart"`
	placed
	Container string `json:"container,omitempty" jsonschema:"the container, in place of the failing or the main one"`
	Previous  bool   `json:"previous,omitempty" jsonschema:"the previous container's log; one that is crashing needs no argument"`
	Unfold    bool   `json:"unfold,omitempty" jsonschema:"every line as it is, traces and repeats included"`
}

func (a logsCall) answer(ctx context.Context, c *cli) error {
	args, err := a.name(c, a.Object)
	if err != nil {
		return err
	}
	return c.logs(ctx, args, a.Container, a.Previous, a.Unfold)
}

type reachCall struct {
	Object string `json:"object" jsonschema:"the workload or Pod that calls, as KIND/NAME"`
	placed
	To   string `json:"to" jsonschema:"what it calls: KIND/NAME, KIND/NAMESPACE/NAME, a host name or an IP address"`
	Port int    `json:"port,omitempty" jsonschema:"of a Service its own port, and not the target's"`

	Protocol string `json:"protocol,omitempty" jsonschema:"that of the port: TCP, UDP or SCTP"`
}

func (a reachCall) answer(ctx context.Context, c *cli) error {
	port := ""
	if a.Port != 0 || a.Protocol != "" {
		port = strings.TrimSuffix(fmt.Sprint(a.Port, "/", a.Protocol), "/")
	}
	if err := a.apply(c); err != nil {
		return err
	}
	return c.reach(ctx, a.Object, a.To, port)
}

type alertCall struct {
	Alerts string `json:"alerts" jsonschema:"the text of the alerts: Alertmanager's or Prometheus's JSON, or labels such as alertname=KubePodNotReady namespace=shop pod=cart-0"`
	placed
}

func (a alertCall) answer(ctx context.Context, c *cli) error {
	list, err := alerts.Read(strings.NewReader(a.Alerts))
	if err = cmp.Or(err, a.apply(c)); err != nil {
		return err
	}
	return c.explainAlerts(ctx, list)
}

type remediationsCall struct{ paged }

func (remediationsCall) answer(ctx context.Context, c *cli) error { return c.remediations(ctx) }
