package digest

import "testing"

func TestAbout(t *testing.T) {
	for subject, cases := range map[Subject]map[string]bool{
		web: {
			`{"msg":"a","controllerKind":"Widget","Widget":{"name":"web","namespace":"shop"}}`:                                 true,
			`{"msg":"a","controllerKind":"Widget","Widget":{"name":"web","namespace":"lab"},"namespace":"lab","name":"web"}`:   false,
			`{"msg":"a","controllerKind":"Gadget","Gadget":{"name":"web","namespace":"shop"},"namespace":"shop","name":"web"}`: false,
			`{"msg":"a","controllerKind":"Gadget","namespace":"ops","name":"web","resource":"x.io/v1/Widget/shop/web"}`:        true,

			`msg=a namespace=shop name=web`:            true,
			`msg=a namespace=shop name=web to=lab/web`: true,
			`msg=a namespace=shop name=web-2`:          false,
			`msg=a namespace=lab name=web`:             false,
			`msg=a namespace=web name=shop`:            false,
			`msg=a controller=web`:                     false,
			`msg=a NamespacedName=shop/web`:            true,
			`msg=a pod=shop/web`:                       false,
			`msg=a name=web key=lab/web`:               false,
			`gave up on shop/web.`:                     true,
			`gave up on shop/web-2 and shop/web.v1`:    false,
			`gave up on workshop/web and shop/my-web`:  false,
			`gave up on web/cart`:                      false,
			`ConfigMap/shop/web deleted`:               false,
			`Widget/web deleted`:                       true,
			`PUT /namespaces/shop/widgets/web/status`:  true,
			`PUT /namespaces/lab/widgets/web`:          false,
			`widgets.x.io "web" is locked`:             true,
			`widget "web" in namespace "lab" is gone`:  false,
			`ServiceAccount "web" not found`:           false,
			`starting the web server`:                  false,
		},
		{Kind: "Node", Name: "n-1"}: {
			`msg=a node=n-1 namespace=shop`: true,
			`msg=a name=n-1 namespace=shop`: false,
			`msg=a request=/n-1`:            true,
			`fencing n-1 now`:               true,
			`fencing n-10 now`:              false,
			`GET /api/v1/nodes/n-1`:         true,
			`v1/Node/default/n-1 pending`:   true,
			`gave up on shop/n-1`:           false,
		},
		{Kind: "Namespace", Name: "shop"}: {
			`msg=a namespace=shop name=web`: true,
			`gave up on shop/web`:           true,
			`namespace shop is not empty`:   true,
			`gave up on lab/shop`:           false,
			`msg=a namespace=shop-2`:        false,
		},
		{}: {`msg=a name=""`: false},
	} {
		for line, want := range cases {
			if got := len(Read([]string{line}, subject, false).About) == 1; got != want {
				t.Errorf("%v in %s: got %t", subject, line, got)
			}
		}
	}
}
