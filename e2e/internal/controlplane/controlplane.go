// Package controlplane runs etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback.
//
// No kubelet runs, so a deleted Pod that is bound to a Node stays, and whoever stages an incident writes
// the status of Pods and Nodes.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/holdup/holdup/e2e/internal/child"
	"github.com/holdup/holdup/e2e/internal/loopback"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/tools"
)

const (
	etcd        = "etcd"
	apiServer   = "kube-apiserver"
	controllers = "kube-controller-manager"
	scheduler   = "kube-scheduler"
)

const controllersConfig = "controllers.kubeconfig"

// Options shape a control plane.
type Options struct {
	// Context names the cluster in kubeconfigs.
	Context string
	// Users each get a token, and no rights.
	Users []string
	// WithoutControllers leaves kube-controller-manager out.
	WithoutControllers bool
	// WithScheduler adds kube-scheduler.
	WithScheduler bool
}

// ControlPlane is a running cluster. Its methods that start and stop things must not be called concurrently.
type ControlPlane struct {
	context                 string
	folder                  string
	etcdAddress, apiAddress string
	authority               []byte
	tokens                  map[string]string
	running                 map[string]*child.Process
}

// Start returns once the cluster serves requests and its controllers work.
func Start(options Options) (*ControlPlane, error) {
	folder, err := os.MkdirTemp("", "holdup-cluster-")
	if err != nil {
		return nil, err
	}
	plane := &ControlPlane{context: options.Context, folder: folder, running: map[string]*child.Process{}}
	if err := plane.start(options); err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	return plane, nil
}

func (c *ControlPlane) start(options Options) (err error) {
	if err := c.writeCredentials(options.Users); err != nil {
		return err
	}
	var peerAddress string
	for _, address := range []*string{&c.etcdAddress, &peerAddress, &c.apiAddress} {
		if *address, err = loopback.FreeAddress(); err != nil {
			return err
		}
	}
	if err := c.launch(etcd,
		"--data-dir="+c.path("data"), "--unsafe-no-fsync",
		"--listen-client-urls=http://"+c.etcdAddress, "--advertise-client-urls=http://"+c.etcdAddress,
		"--listen-peer-urls=http://"+peerAddress, "--initial-advertise-peer-urls=http://"+peerAddress,
		"--initial-cluster=default=http://"+peerAddress,
	); err != nil {
		return err
	}
	if err := c.StartAPIServer(); err != nil || options.WithoutControllers {
		return err
	}
	if err := c.startControllers(); err != nil || !options.WithScheduler {
		return err
	}
	return c.launch(scheduler, "--kubeconfig="+c.path(controllersConfig), "--secure-port=0", "--leader-elect=false")
}

// StartAPIServer brings the API server back, at the same address, and waits until it is ready.
func (c *ControlPlane) StartAPIServer() error {
	host, port, err := net.SplitHostPort(c.apiAddress)
	if err != nil {
		return err
	}
	if err := c.launch(apiServer,
		"--etcd-servers=http://"+c.etcdAddress,
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--tls-cert-file="+c.path(certificateFile), "--tls-private-key-file="+c.path(keyFile),
		"--token-auth-file="+c.path(tokenFile), "--authorization-mode=RBAC",
		"--service-account-issuer=https://example.invalid",
		"--service-account-key-file="+c.path(keyFile), "--service-account-signing-key-file="+c.path(keyFile),
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		// With these the server dials only the endpoints and Node addresses that a test has written.
		"--endpoint-reconciler-type=none", "--enable-aggregator-routing", "--service-cluster-ip-range=127.96.0.0/16",
		"--kubelet-preferred-address-types=InternalIP",
	); err != nil {
		return err
	}
	return c.await("/readyz")
}

// StopAPIServer kills the API server, and leaves its data in etcd.
func (c *ControlPlane) StopAPIServer() {
	c.running[apiServer].Kill()
	delete(c.running, apiServer)
}

func (c *ControlPlane) startControllers() error {
	kubeconfig := c.path(controllersConfig)
	if err := WriteKubeconfig(kubeconfig, c.Admin()); err != nil {
		return err
	}
	if err := c.launch(controllers,
		"--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=400", "--kube-api-burst=800",
		// These two would overwrite staged Nodes, which send no heartbeat, and evict their Pods.
		"--controllers=*,-node-lifecycle-controller,-taint-eviction-controller",
	); err != nil {
		return err
	}
	return c.await("/api/v1/namespaces/default/serviceaccounts/default")
}

// Stop ends every process and removes the cluster's files.
func (c *ControlPlane) Stop() error {
	for _, process := range c.running {
		process.Kill()
	}
	return os.RemoveAll(c.folder)
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.folder, name) }

func (c *ControlPlane) launch(program string, args ...string) error {
	path, err := tools.Kubernetes(program)
	if err != nil {
		return err
	}
	log, err := os.Create(c.path(program + ".log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command(path, args...)
	command.Stdout, command.Stderr, command.Env = log, log, []string{"HOME=" + c.folder}
	process, err := child.Start(command)
	if err == nil {
		c.running[program] = process
	}
	return err
}

// await waits until a GET of the path succeeds.
func (c *ControlPlane) await(path string) error {
	client, err := c.Admin().Client()
	if err != nil {
		return err
	}
	return poll.Until(func() error {
		for program, process := range c.running {
			if process.Exited() {
				return poll.Final(fmt.Errorf("%s ended:\n%s", program, c.lastWords(program)))
			}
		}
		return client.Get().AbsPath(path).MaxRetries(0).Do(context.Background()).Error()
	})
}

func (c *ControlPlane) lastWords(program string) string {
	log, err := os.ReadFile(c.path(program + ".log"))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(string(log), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

// HangEtcd stops etcd's process, and returns the function that lets it go on.
func (c *ControlPlane) HangEtcd() (resume func() error, err error) {
	etcd := c.running["etcd"]
	return func() error { return etcd.Signal(syscall.SIGCONT) }, etcd.Signal(syscall.SIGSTOP)
}
