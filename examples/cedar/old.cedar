@id("owner")
permit (principal, action, resource)
when { resource.owner == principal };

@id("staff-view")
permit (principal in Group::"staff", action == Action::"view", resource);
