# For a plan: makes every resource no-op, even one that says noop => false.
purpose = 'keep a plan from changing the machine'

Papply::Patch.required purpose do
  override Puppet::Type do
    def noop=(_value)
      super(true)
    end
  end
end

# Puppet could keep that method and no longer use it.
Papply::Patch.required purpose do
  expect Puppet::Type.type(:file).new(path: '/', noop: false).noop?, 'it would apply a resource that says noop => false'
end
