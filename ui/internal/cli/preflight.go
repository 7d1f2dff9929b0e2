package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// preflightDocument is the schema holdup/v1 of a preflight.
type preflightDocument struct {
	document[answer.Item]
	Verdict     answer.Verdict              `json:"verdict"`
	WouldDelete answer.List[answer.Deleted] `json:"wouldDelete"`
	SafeOrder   answer.List[answer.Step]    `json:"safeOrder"`
	NotChecked  answer.List[string]         `json:"notChecked"`
	Notes       answer.List[answer.Note]    `json:"notes"`
	Nodes       []answer.Ref                `json:"nodes,omitempty"`
	StopsAt     answer.Ref                  `json:"stopsAt,omitzero"`
}

func (c *cli) preflightCommand() *cobra.Command {
	var drain, together bool
	var release, selector string
	command := c.objectCommand("preflight", "Before a delete or a drain: what it would destroy and break, and the safe order", func(ctx context.Context, args []string) error {
		return c.preflight(ctx, args, selection{selector: selector, release: release}, drain, together)
	})
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case command.Flags().Changed("selector") || together:
			if selector == "" || !drain || release != "" || len(args) != 1 || !slices.Contains([]string{"nodes", "node", "no"}, strings.ToLower(args[0])) {
				return usageErrorf("a pool is asked about as: preflight nodes -l SELECTOR --drain [--together]")
			}
		case !command.Flags().Changed("helm-release"):
			return oneObject(command, args)
		case release == "":
			return usageErrorf("--helm-release needs the name of a release")
		case len(args) > 0 || drain:
			return usageErrorf("--helm-release takes no object, and does not go with --drain")
		}
		return nil
	}
	command.Flags().BoolVar(&drain, "drain", false, "try out a drain of the Node, in place of its deletion")
	command.Flags().StringVarP(&selector, "selector", "l", "", "try out a drain of every Node that matches this `SELECTOR`, one at a time")
	command.Flags().BoolVar(&together, "together", false, "drain the Nodes of --selector all at once")
	command.Flags().StringVar(&release, "helm-release", "", "try out the uninstall of the Helm release of this `NAME`, in place of an object")
	return c.addOutputFlags(command)
}

func (c *cli) preflight(ctx context.Context, args []string, chosen selection, drain, together bool) (err error) {
	var view session.View
	switch {
	case chosen.release != "":
		view, err = c.preflightRelease(ctx, chosen.release)
	case chosen.selector != "":
		view, err = c.preflightPool(ctx, chosen.selector, together)
	default:
		view, err = c.preflightObject(ctx, args, drain)
	}
	if err != nil {
		return err
	}
	return c.printPreflight(view)
}

func (c *cli) preflightObject(ctx context.Context, args []string, drain bool) (session.View, error) {
	s, err := c.resolve(ctx, args, false, answer.Question{})
	if err != nil {
		return session.View{}, err
	}
	key := s.focus.Key
	if drain && key.Kind != object.Node {
		return session.View{}, usageErrorf("--drain goes with a Node, and %s is none", key)
	}
	view, err := s.Settle(ctx, answer.Question{Namespace: s.view.Question.Namespace, Focus: []object.Key{key}, Preflight: key, Drain: drain})
	if err == nil && view.Impact == nil {
		err = cmp.Or(ruleFault(view), fmt.Errorf("%s does not exist", key))
	}
	return view, err
}

func (c *cli) preflightPool(ctx context.Context, selector string, together bool) (session.View, error) {
	pool, err := labels.Parse(selector)
	if err != nil {
		return session.View{}, usageErrorf("--selector: %v", err)
	}
	view, err := c.ask(ctx, answer.Question{Pool: pool, Drain: true, Together: together})
	if err == nil && view.Impact == nil {
		c.blindSpots(view.BlindSpots)
		err = cmp.Or(ruleFault(view), fmt.Errorf("no visible Node has the labels %s", pool))
	}
	return view, err
}

func (c *cli) preflightRelease(ctx context.Context, name string) (session.View, error) {
	s, err := c.session(ctx, false)
	if err != nil {
		return session.View{}, err
	}
	namespace := cmp.Or(c.kube.Context.Namespace, s.Source.About().Namespace, "default")
	view, err := s.Settle(ctx, answer.Question{Namespace: namespace, Preflight: model.HelmRelease(namespace, name)})
	if err == nil && view.Impact == nil {
		c.blindSpots(view.BlindSpots)
		err = cmp.Or(ruleFault(view), fmt.Errorf("no visible object belongs to a Helm release %q in namespace %q (-n names the release's namespace)", name, namespace))
	}
	return view, err
}

// ruleFault returns the fault that cost the answer, if there was one.
func ruleFault(view session.View) error {
	for _, spot := range view.BlindSpots {
		if spot.Reason == object.RuleFailed {
			return fmt.Errorf("no answer: %s", spot.Message)
		}
	}
	return nil
}

func (c *cli) printPreflight(view session.View) error {
	items, impact := view.Preflight, view.Impact
	doc := preflightDocument{newDocument(view, items), view.Verdict(), impact.WouldDelete, impact.SafeOrder, impact.NotChecked, impact.Notes, impact.Nodes, impact.StopsAt}
	if c.exitCode && view.Unchecked() {
		c.code = exitBlindSpots
	}
	return emitDocument(c, view, doc, doc.Verdict == answer.NotSafe, func() error {
		if c.output != asWide {
			return c.print(present.Preflight(view.Diagnosis, view.ObservedAt))
		}
		// Only the table goes to stdout, for scripts.
		for _, line := range present.PreflightVerdict(view.Diagnosis) {
			c.remark(line.String())
		}
		if err := c.itemTable(view, items, false, ""); err != nil || c.shared == nil {
			return err
		}
		// An agent cannot ask for YAML.
		var deleted []text.Line
		for _, each := range impact.WouldDelete {
			deleted = append(deleted, text.Of(text.Plain, "Would be deleted: "+each.Object.String()+": "+each.Reason))
		}
		return c.print(deleted)
	})
}
