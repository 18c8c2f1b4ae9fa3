terraform {
  required_version = ">= 1.4"
}

variable "machines" {
  description = "Each machine's address and role, by its certname"
  type        = map(object({ address = string, role = string }))
}

variable "parameters" {
  description = "What the classifier tells every machine"
  type        = map(string)
  default     = {}
}

variable "classifier_dir" {
  description = "The folder that the classifier's web server serves as /nodes"
  type        = string
}

# Stands for your cloud's instances. Their user data is what "papply snippet cloud-init" prints,
# so a new machine bootstraps itself into the default role.
resource "terraform_data" "machine" {
  for_each         = var.machines
  triggers_replace = each.value.address
  input            = each.value.address
}

locals {
  answers = {
    for name, machine in var.machines :
    name => jsonencode({ parameters = merge(var.parameters, { role = machine.role }) })
  }
}

# Gives a machine its final role. With Foreman or a CMDB, this would be a resource of its provider.
resource "terraform_data" "classification" {
  for_each         = var.machines
  triggers_replace = local.answers[each.key]
  input            = terraform_data.machine[each.key].output

  provisioner "local-exec" {
    command     = "printf %s \"$ANSWER\" >\"$FILE.new\" && mv \"$FILE.new\" \"$FILE\""
    environment = { ANSWER = local.answers[each.key], FILE = "${var.classifier_dir}/${each.key}.json" }
  }
}

# What papply.tf needs. The address comes by way of the classification, so that no run starts before it.
locals {
  papply_machines = {
    for name, machine in terraform_data.machine :
    name => { id = machine.id, address = terraform_data.classification[name].output }
  }
  papply_parameters = local.answers
}

# For: terraform output -json | papply fleet status --hosts -
output "hosts" {
  value = { for name, machine in terraform_data.machine : name => machine.output }
}
