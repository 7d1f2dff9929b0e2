package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// completionTimeout keeps a slow cluster from freezing the shell.
const completionTimeout = 3 * time.Second

func (c *cli) addCompletions(root *cobra.Command) {
	contexts := func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		owner := typed[:strings.Index(typed, "=")+1]
		return offer(kube.Contexts(c.kube), owner, typed), cobra.ShellCompDirectiveNoFileComp
	}
	_ = root.RegisterFlagCompletionFunc("context", contexts)
	_ = root.RegisterFlagCompletionFunc("contexts", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(kube.Contexts(c.kube), "", typed), cobra.ShellCompDirectiveNoFileComp
	})
	_ = root.RegisterFlagCompletionFunc("target-context", contexts)
	_ = root.RegisterFlagCompletionFunc("namespace", func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var namespaces []string
		for _, o := range c.glance(command, func(session.View) answer.Question { return answer.Question{Index: []object.Kind{object.Namespace}} }).Index {
			namespaces = append(namespaces, o.Name)
		}
		return offer(namespaces, "", typed), cobra.ShellCompDirectiveNoFileComp
	})
}

// offer leaves out what a shell could take for more than a word.
func offer(candidates []string, prefix, typed string) (matching []string) {
	for _, candidate := range candidates {
		if word := prefix + candidate; strings.HasPrefix(word, typed) && word == text.Clean(word) && !strings.ContainsAny(word, " $`'\"\\|;&<>(){}*?!") {
			matching = append(matching, word)
		}
	}
	slices.Sort(matching)
	return slices.Compact(matching)
}

// glance asks a question that follows from the cluster's kinds. It gives an empty view where anything fails.
func (c *cli) glance(command *cobra.Command, question func(session.View) answer.Question) session.View {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	view := session.View{Diagnosis: &answer.Diagnosis{}}
	if len(c.fleet.patterns) > 0 {
		return c.glanceAtFleet(command.Context(), question(view))
	}
	source, err := c.open(ctx, false)
	if err != nil {
		return view
	}
	s := c.start(ctx, source)
	if kinds, err := s.Settle(ctx, answer.Question{}); err == nil {
		if view, err = s.Settle(ctx, question(kinds)); err != nil {
			view = kinds
		}
	}
	return view
}

// glanceAtFleet has the Index of the clusters that answer in time. The current context may be none of them.
func (c *cli) glanceAtFleet(ctx context.Context, question answer.Question) session.View {
	view := session.View{Diagnosis: &answer.Diagnosis{}}
	contexts, _ := fleet.Match(c.fleet.patterns, kube.Contexts(c.kube))
	members, _ := fleet.Ask(ctx, contexts, c.connector(false), question, completionTimeout)
	for _, m := range members {
		view.Index = append(view.Index, m.View.Index...)
	}
	return view
}

// completeObject offers kinds, and after one, the names of its objects that are being deleted, or else of all.
func (c *cli) completeObject(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, slashed := strings.Cut(typed, "/")
	prefix := kind + "/"
	if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "/") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	} else if len(args) == 1 {
		kind, prefix, slashed = args[0], "", true
	}
	view := c.glance(command, func(view session.View) (q answer.Question) {
		for _, t := range names.Types(kind, view.Types) {
			if slashed {
				q.Index = append(q.Index, t.Kind)
			}
		}
		return q
	})
	var all, deleting []string
	if !slashed {
		for _, t := range view.Types {
			all = append(all, strings.ToLower(t.Name)+"/")
		}
		return offer(all, "", typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	for _, o := range view.Index {
		name := o.Name
		if namespace := c.kube.Context.Namespace; namespace == "" && o.Namespace != "" {
			name = o.Namespace + "/" + name
		} else if o.Namespace != "" && o.Namespace != namespace {
			continue
		}
		if all = append(all, name); o.Deletion != nil {
			deleting = append(deleting, name)
		}
	}
	if stuck := offer(deleting, prefix, typed); len(stuck) > 0 && command.Name() != "preflight" {
		return stuck, cobra.ShellCompDirectiveNoFileComp
	}
	return offer(all, prefix, typed), cobra.ShellCompDirectiveNoFileComp
}
