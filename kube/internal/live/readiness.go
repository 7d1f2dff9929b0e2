package live

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model/object"
)

const (
	// readinessPoll is how often /readyz is read while it passes, and readinessRetry while it does not.
	readinessPoll  = 10 * time.Second
	readinessRetry = 2 * time.Second
	// storeSilence is how long requests must have stood still before a failing etcd ends them. One that is only slow fails its check too.
	storeSilence = 5 * time.Second
)

var failingCheck = regexp.MustCompile(`(?m)^\[-\]([\w./-]{1,100}) failed`)

// followReadiness reads /readyz until the context ends. Watches stay open and silent while etcd hangs, so nothing else would tell.
func (c *cluster) followReadiness(ctx context.Context) {
	var last *object.Reading
	for ctx.Err() == nil {
		pause := readinessPoll
		// A failed login is tried again on its own schedule.
		if state := c.client.State(); state.Outage == nil || state.Outage.Reason == object.ControlPlaneFailing {
			reading := c.readReadiness(ctx)
			switch {
			case reading.Reason != "" && last.StoreFails():
				reading = last
			case !reading.StoreFails():
				c.client.SetStoreFailure("")
			case last.StoreFails() && c.client.Idle() > storeSilence:
				c.client.SetStoreFailure(reading.DescribeChecks())
			}
			if last == nil || reading.Reason != last.Reason || !slices.Equal(reading.FailingChecks, last.FailingChecks) {
				last = reading
				c.emit(object.Change{Reading: reading})
			}
		}
		if last != nil && (len(last.FailingChecks) > 0 || last.Reason != "" && last.Reason != object.Forbidden) {
			pause = readinessRetry
		}
		sleep(ctx, c.client.State().Context, pause)
	}
}

func (c *cluster) readReadiness(ctx context.Context) *object.Reading {
	reading := &object.Reading{Probe: object.Probe{Subject: object.Readiness}, Since: c.client.Now().UTC().Truncate(time.Second)}
	status, text, err := c.client.Readyz(ctx)
	for _, m := range failingCheck.FindAllStringSubmatch(text, -1) {
		// One of several API servers fails this check whenever it is replaced.
		if m[1] != "shutdown" {
			reading.FailingChecks = append(reading.FailingChecks, m[1])
		}
	}
	switch {
	case err != nil:
		reading.Reason, reading.Message = object.ListFailed, "/readyz does not answer: "+conn.Brief(err)
	case status == http.StatusForbidden || status == http.StatusNotFound:
		reading.Reason, reading.Message = object.Forbidden, "/readyz may not be read, so the control plane's health is not known"
	case status != http.StatusOK && !failingCheck.MatchString(text):
		reading.Reason, reading.Message = object.ListFailed, "/readyz answers "+http.StatusText(status)
	}
	return reading
}
