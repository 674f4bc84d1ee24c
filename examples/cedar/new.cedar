@id("owner")
permit (principal, action, resource)
when { resource.owner == principal };

@id("staff-view")
permit (principal in Group::"staff", action == Action::"view", resource);

@id("public-view")
permit (principal, action == Action::"view", resource)
when { resource.public };

@id("delete-needs-mfa")
forbid (principal, action == Action::"delete", resource)
unless { context.mfa };
