profile::web::workers: 4
