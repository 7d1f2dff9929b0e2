// Package tools finds the programs that the tests run, and installs those that are lacking into the user's cache.
package tools

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const kubernetesVersion = "1.34.3"

// Kubernetes returns the path of etcd, kube-apiserver, kube-controller-manager, kube-scheduler or kubectl.
func Kubernetes(program string) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		path, err := exec.LookPath(filepath.Join(assets, program))
		if err != nil && program == "kubectl" {
			path, err = exec.LookPath(program)
		}
		if err != nil {
			return "", fmt.Errorf("put %s into KUBEBUILDER_ASSETS (%s), or unset that to have it installed: %w", program, assets, err)
		}
		return path, nil
	}
	folder, err := cached("kubernetes-"+kubernetesVersion,
		fromConda("kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd"))
	if err != nil {
		return "", fmt.Errorf("install micromamba, or point KUBEBUILDER_ASSETS at a folder with "+
			"etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl: %w", err)
	}
	return filepath.Join(folder, "bin", program), nil
}

// Prometheus returns the path of the Prometheus server.
func Prometheus() (string, error) {
	if path, err := exec.LookPath("prometheus"); err == nil {
		return path, nil
	}
	folder, err := cached("prometheus", fromConda("prometheus"))
	if err != nil {
		return "", fmt.Errorf("install micromamba, or put prometheus on PATH: %w", err)
	}
	return filepath.Join(folder, "bin", "prometheus"), nil
}

// Promtool returns the path of promtool, which conda-forge does not package.
func Promtool() (string, error) {
	if path, err := exec.LookPath("promtool"); err == nil {
		return path, nil
	}
	folder, err := cached("promtool", func(folder string) error {
		// Debian split promtool off from prometheus after release 12.
		if unpackDebian(folder, "promtool") == nil {
			return nil
		}
		return unpackDebian(folder, "prometheus")
	})
	if err != nil {
		return "", fmt.Errorf("put promtool on PATH, or run apt-get update so that it can be fetched: %w", err)
	}
	return filepath.Join(folder, "usr", "bin", "promtool"), nil
}

// cached returns a folder of the cache, which install fills the first time.
func cached(name string, install func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "holdup-e2e")
	folder := filepath.Join(cache, name)
	if exists(folder) {
		return folder, nil
	}
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return "", err
	}
	// Installing elsewhere and renaming keeps an interrupted or concurrent run from leaving half a folder.
	scratch, err := os.MkdirTemp(cache, "installing-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	fresh := filepath.Join(scratch, name)
	if err := install(fresh); err != nil {
		return "", err
	}
	if err := os.Rename(fresh, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func fromConda(packages ...string) func(folder string) error {
	return func(folder string) error {
		options := []string{"create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge"}
		return run(filepath.Dir(folder), "micromamba", append(options, packages...)...)
	}
}

// unpackDebian unpacks a package without installing it, which needs no privileges and starts no service.
func unpackDebian(folder, name string) error {
	scratch := filepath.Dir(folder)
	if err := run(scratch, "apt-get", "download", name); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(scratch, name+"_*.deb"))
	if len(archives) == 0 {
		return errors.Join(fmt.Errorf("apt-get left no archive of %s", name), err)
	}
	return run(scratch, "dpkg-deb", "--extract", archives[0], folder)
}

func run(folder, program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Helm returns the path of the newest Helm of a major version, "3" or "4".
func Helm(major string) (string, error) {
	folder, err := cached("helm-"+major, fromConda("kubernetes-helm="+major))
	if err != nil {
		return "", fmt.Errorf("install micromamba: %w", err)
	}
	return filepath.Join(folder, "bin", "helm"), nil
}

// K9s returns the path of k9s.
func K9s() (string, error) {
	folder, err := cached("k9s", fromConda("k9s", "less"))
	if err != nil {
		return "", fmt.Errorf("install micromamba: %w", err)
	}
	return filepath.Join(folder, "bin", "k9s"), nil
}
