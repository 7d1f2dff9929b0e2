package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/names"
)

// duration is a flag that also takes days and weeks, as "1d12h" and "2w".
type duration time.Duration

func (d *duration) Set(value string) error {
	parsed, err := names.ParseDuration(value)
	*d = duration(parsed)
	return err
}

func (d *duration) String() string { return strings.TrimPrefix(time.Duration(*d).String(), "0s") }
func (*duration) Type() string     { return "duration" }

func durationVar(flags *pflag.FlagSet, value *time.Duration, name string, preset time.Duration, usage string) {
	*value = preset
	flags.Var((*duration)(value), name, usage)
}

// since is --since.
type since time.Duration

func (s *since) addTo(command *cobra.Command, usage string) {
	command.Flags().Var(s, "since", usage)
}

func (s *since) Set(value string) error {
	if err := (*duration)(s).Set(value); err != nil || *s > 0 {
		return err
	}
	return errors.New("it must be a positive duration such as 20m")
}

func (s *since) String() string { return (*duration)(s).String() }
func (*since) Type() string     { return "duration" }

// recent keeps the items whose trouble began in that time, or has gained a cause in it.
func (s since) recent(items []answer.Item, now func(answer.Ref) time.Time) []answer.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item answer.Item) bool {
		start := now(item.Object).Add(-time.Duration(s))
		return s > 0 && item.Since.Before(start) && !slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool { return !cause.Since.Before(start) })
	})
}
