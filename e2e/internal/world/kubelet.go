package world

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// RunKubelets does for every Node what a kubelet would, until the context ends: a Pod that has its Secrets becomes
// ready, and one that is deleted goes. It starts no container.
func RunKubelets(ctx context.Context, client kubernetes.Interface) {
	act := func(item any) {
		pod := item.(*corev1.Pod).DeepCopy()
		pods := client.CoreV1().Pods(pod.Namespace)
		switch {
		case pod.Spec.NodeName == "":
		case pod.DeletionTimestamp != nil && pod.Status.Phase == corev1.PodFailed:
			_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
		case pod.DeletionTimestamp != nil:
			pod.Status.Phase, pod.Status.Conditions = corev1.PodFailed, slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
			_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		case pod.Status.Phase == corev1.PodPending && !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			if volume.Secret == nil || *volume.Secret.Optional {
				return false
			}
			_, err := client.CoreV1().Secrets(pod.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
			return err != nil
		}):
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()})
			_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
	}
	// A write that fails is tried again at the next resync.
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", "", fields.Everything()), ObjectType: &corev1.Pod{}, ResyncPeriod: time.Second,
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: act, UpdateFunc: func(_, item any) { act(item) }},
	})
	informer.RunWithContext(ctx)
}
