node /^web/ {
  include profile::web
}

node /^lb/ {
  include profile::balancer
}
