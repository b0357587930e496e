#version 450
// Moves particles under gravity and drag, and bounces them off the ground.
layout(local_size_x = 64) in;

struct Particle {
    vec3 position;
    float life;
    vec3 velocity;
    float drag;
};

layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform Step {
    vec3 gravity;
    float seconds;
    uint count;
};

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) {
        return;
    }
    Particle p = particles[index];
    p.velocity += (gravity - p.drag * length(p.velocity) * p.velocity) * seconds;
    p.position += p.velocity * seconds;
    p.life -= seconds;
    if (p.position.y < 0.0) {
        p.position.y = -p.position.y;
        p.velocity *= vec3(0.8, -0.5, 0.8);
    }
    particles[index] = p;
}
