package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/holdup/holdup/kube/internal/api"
	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/kube/internal/live"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Options say how to connect.
type Options struct {
	Flags *Flags
	// Targets maps owners to the contexts where their objects live.
	Targets map[string]string
	// Follow watches what has been listed. Without it everything is read once.
	Follow bool
	// Unattended keeps credential plugins away from the terminal from the start, so that no login can prompt.
	Unattended bool
	// AllowWrites lets writes be planned. StateDir takes their backups, the audit log and the records of fixes.
	AllowWrites bool
	StateDir    string
	// Catalog is the one in model.Settings. The fields that its rows name are kept too.
	Catalog model.Catalog
	// ReadSecrets lets a diagnosis ask for single Secrets.
	ReadSecrets bool
}

func intakeFor(own model.Catalog, readSecrets bool) *model.Intake {
	if readSecrets {
		return model.NewSecretIntake(own)
	}
	return model.NewIntake(own)
}

// Flags are kubectl's connection flags.
type Flags = conn.Flags

// Cluster is a live Source.
type Cluster struct {
	source  *live.Source
	options Options
	intake  *model.Intake
	prober  *prober
}

// Connect logs in, which may prompt, and discovers the cluster's kinds.
func Connect(ctx context.Context, options Options) (*Cluster, error) {
	intake := intakeFor(options.Catalog, options.ReadSecrets)
	go intake.Prepare() // while the server answers
	mode := live.Mode{Follow: options.Follow, Unattended: options.Unattended}
	source, err := live.Connect(ctx, options.Flags, slices.Compact(slices.Sorted(maps.Values(options.Targets))), intake, mode)
	if err != nil {
		return nil, err
	}
	c := &Cluster{source: source, options: options, intake: intake}
	c.prober = newProber(source.Now, c.probe)
	return c, nil
}

// ReasonOf says which sort of failure an error of Connect is.
func ReasonOf(err error) object.Reason {
	if outage, is := errors.AsType[*conn.Outage](err); is {
		return outage.Reason
	}
	return object.Unreachable
}

// PinContext writes the current context into the flags, so that a later change of the kubeconfig's does not count.
func PinContext(flags *Flags) error {
	config, err := conn.Load(flags, "")
	flags.CurrentContext = config.Context
	return err
}

// Contexts names the kubeconfig's contexts, without connecting.
func Contexts(flags *Flags) []string {
	names, _ := ReadContexts(flags)
	return names
}

// ReadContexts is like Contexts, and says why there are none.
func ReadContexts(flags *Flags) ([]string, error) {
	config, err := conn.Load(flags, "")
	if len(config.Contexts) > 0 {
		return config.Contexts, nil // the error is about the current context alone
	}
	return nil, err
}

// Run implements Source.
func (c *Cluster) Run(ctx context.Context, send func([]object.Change)) {
	go c.prober.run(ctx, send)
	c.source.Run(ctx, send)
}

// Want implements Source.
func (c *Cluster) Want(needs []object.Need) { c.source.Want(c.prober.want(needs)) }

// Now implements Source.
func (c *Cluster) Now() time.Time { return c.source.Now() }

// About implements Source.
func (c *Cluster) About() About {
	config := c.source.Config
	return About{
		Context: config.Context, Label: config.Label(), Namespace: config.Namespace, Contexts: config.Contexts, Targets: c.options.Targets, kept: c.intake.Kept,
		Kubeconfig: config.Overrides.Kubeconfig, Server: config.Overrides.Server, Flags: config.Overrides.Others, otherCluster: config.Overrides.OtherCluster,
	}
}

// Document implements Source.
func (c *Cluster) Document(ctx context.Context, o *object.Object) (document []byte, trimmed bool, err error) {
	document, err = c.source.Document(ctx, o)
	return document, false, err
}

// Table is the server's own table of a kind.
type Table = api.Table

// Table lists a kind in one namespace, or with a name only that object.
func (c *Cluster) Table(ctx context.Context, t *object.Type, namespace, name string) (Table, error) {
	client, _ := c.source.Cluster(t.Cluster)
	return client.Table(ctx, t, namespace, name)
}

// Log implements Source.
func (c *Cluster) Log(ctx context.Context, from answer.LogSource, follow bool, deliver func(Log)) error {
	return withFallback(from, c.logReader(ctx, api.LogOptions{Lines: maxLogLines + 1, Follow: follow}), deliver)
}

func (c *Cluster) logReader(ctx context.Context, options api.LogOptions) func(object.LogSource, func(Log)) error {
	return func(from object.LogSource, deliver func(Log)) error {
		body, previous, err := c.source.Log(ctx, from, options)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		return readLog(body, Log{Previous: previous}, options.Follow && !previous, deliver)
	}
}

func (c *Cluster) probe(ctx context.Context, request object.Request) (*object.Reading, error) {
	if request.Subject == object.SecretData {
		if !c.options.ReadSecrets {
			return nil, errors.New("that needs --read-secrets")
		}
		return derivedFrom(c.source.GetSecret(ctx, request.Of))
	}
	if request.Subject == object.Volumes {
		client, _ := c.source.Cluster(request.Of.Cluster)
		summary, err := client.Summary(ctx, request.Of.Name)
		return &object.Reading{Usage: model.DeriveUsage(summary)}, err
	}
	options := api.LogOptions{Lines: probedLines, Timestamps: true}
	if request.About.Name != "" { // a controller writes of many other objects
		options.Lines = maxLogLines
	}
	return deriveLog(request, c.Now(), c.logReader(ctx, options))
}

// Unattended keeps credential plugins away from the terminal from now on. Call it before Run.
func (c *Cluster) Unattended() { c.source.Unattended() }
