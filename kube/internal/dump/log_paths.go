package dump

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/object"
)

// logKey is what a log's path or heading says of it. The container is empty where one file holds them all.
type logKey struct {
	namespace, pod, container string
	previous                  bool
	// run numbers the files of a node from one. It is zero for other logs.
	run int
}

const containerLog = `(?P<pod>[^/]+)/(?P<container>[^/]+?)(?:(?P<previous>-previous\.log|\.log\.1)|\.log)$`

// logLayouts are where tools put a container's log. The first that matches counts.
var logLayouts = []*regexp.Regexp{
	// must-gather. The insecure log is its second try, without checking the kubelet's certificate.
	regexp.MustCompile(`(?P<namespace>[^/]+)/pods/(?P<pod>[^/]+)/(?P<container>[^/]+)/[^/]+/logs/(?:current|(?P<previous>previous))(?:\.insecure)?\.log$`),
	// A node's /var/log/pods, which kind and the collectors of node logs copy.
	regexp.MustCompile(`(?P<namespace>[^/_]+)_(?P<pod>[^/_]+)_[\da-f-]+/(?P<container>[^/]+)/(?P<restarts>\d+)\.log$`),
	// Troubleshoot and Rancher's support bundles, and Cluster API's tests, which put the workload in between.
	regexp.MustCompile(`^(?:.*/)?logs/(?P<namespace>[^/]+)/(?:[^/]+/)?` + containerLog),
	// Rancher's log collector, whose file is named NAMESPACE-POD and holds every container.
	regexp.MustCompile(`/podlogs/(?P<pod>[^/]+?)(?P<previous>-previous)?$`),
	// Troubleshoot's own collectors of logs, and Cluster API's older tests.
	regexp.MustCompile(containerLog),
}

func logAt(name string) (logKey, bool) {
	if !strings.Contains(name, "log") || strings.Contains(name, "/audit_logs/") || strings.Contains(name, "/host_service_logs/") {
		return logKey{}, false
	}
	for _, layout := range logLayouts {
		if match := layout.FindStringSubmatch(name); match != nil {
			match[0] = "" // stands for the groups that a layout lacks
			group := func(name string) string { return match[max(0, layout.SubexpIndex(name))] }
			key := logKey{namespace: group("namespace"), pod: group("pod"), container: group("container"), previous: group("previous") != ""}
			if restarts, err := strconv.Atoi(group("restarts")); err == nil {
				key.run = restarts + 1
			}
			return key, true
		}
	}
	return logKey{}, false
}

// wholePodLog names NAMESPACE/POD/logs.txt, where it lacks the headings with which cluster-info dump parts the containers.
func wholePodLog(name string) logKey {
	folder := path.Dir(name)
	return logKey{namespace: path.Base(path.Dir(folder)), pod: path.Base(folder)}
}

// findLog tries the paths that say most first.
func (d *Dump) findLog(want logKey) (logKey, bool) {
	exact := []logKey{
		want,
		{namespace: want.namespace, pod: want.pod, previous: want.previous},
		{pod: want.namespace + "-" + want.pod, previous: want.previous},
	}
	if at := slices.IndexFunc(exact, d.logs.has); at >= 0 {
		return exact[at], true
	}
	if key, found := d.findRun(want); found {
		return key, true
	}
	if len(d.pods[want.pod]) != 1 {
		return logKey{}, false
	}
	// Troubleshoot names a folder after its collector, where others put the namespace or the Pod.
	for _, fits := range []func(logKey) bool{
		func(k logKey) bool { return k.pod == want.pod && k.container == want.container && k.namespace == "" },
		func(k logKey) bool {
			return k.pod == want.pod && k.container == want.container && !d.namespaces[k.namespace]
		},
		func(k logKey) bool { return k.container == want.pod && d.pods[k.pod] == nil },
	} {
		if keys := d.logsWhere(want.pod, func(k logKey) bool { return k.previous == want.previous && k.run == 0 && fits(k) }); len(keys) > 0 {
			return keys[0], len(keys) == 1
		}
	}
	return logKey{}, false
}

// findRun picks among a node's files as the kubelet does: while a container waits to restart, its last run is the previous one.
func (d *Dump) findRun(want logKey) (logKey, bool) {
	runs := d.logsWhere(want.pod, func(k logKey) bool {
		return k.run > 0 && k.namespace == want.namespace && k.pod == want.pod && k.container == want.container
	})
	slices.SortFunc(runs, func(a, b logKey) int { return b.run - a.run })
	if len(runs) > 0 && want.previous && !d.isWaiting(want) {
		runs = runs[1:]
	}
	if len(runs) == 0 {
		return logKey{}, false
	}
	return runs[0], true
}

func (d *Dump) isWaiting(of logKey) bool {
	return slices.ContainsFunc(d.pods[of.pod], func(pod *object.Object) bool {
		return pod.Namespace == of.namespace && slices.ContainsFunc(containerStatuses(gjson.Get(pod.Body.JSON(), "status")), func(status gjson.Result) bool {
			return status.Get("name").Str == of.container && status.Get("state.waiting").Exists()
		})
	})
}

func containerStatuses(podStatus gjson.Result) []gjson.Result {
	return append(podStatus.Get("initContainerStatuses").Array(), podStatus.Get("containerStatuses").Array()...)
}

func (d *Dump) logsWhere(pod string, fits func(logKey) bool) (keys []logKey) {
	for _, key := range d.logs.byName[pod] {
		if fits(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
